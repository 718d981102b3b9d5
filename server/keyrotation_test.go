package server

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/drydock-k8s/drydock/internal/action"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store"
	"github.com/drydock-k8s/drydock/store/vault"
)

func (f *fixture) decrypt(key []byte, name string, sealed []byte) ([]byte, error) {
	return got(cipher.NewGCMWithRandomNonce(got(aes.NewCipher(key))(f)))(f).Open(nil, nil, sealed, []byte(name))
}

// openedBy counts the stored secrets that a data key opens.
func (f *fixture) openedBy(db *pgx.Conn, dataKey []byte) (opened int) {
	var name string
	var sealed []byte
	got(pgx.ForEachRow(got(db.Query(f.ctx, `
		SELECT 'clusters/' || id, kubeconfig FROM clusters
		UNION ALL SELECT collection || '/' || id, sealed FROM definitions
		UNION ALL SELECT 'sessions/' || encode(id, 'hex'), credential FROM sessions
		UNION ALL SELECT 'requests/' || actor || '/' || id, reply FROM requests`))(f),
		[]any{&name, &sealed}, func() error {
			if _, err := f.decrypt(dataKey, name, sealed); err == nil {
				opened++
			}
			return nil
		}))(f)
	return opened
}

func TestRotationLeavesTheOldDataKeyWorthless(t *testing.T) {
	t.Parallel()
	f := start(t)
	idle := startOn(t, f.database)
	a := &timeAPI{TB: t, url: f.url, token: testToken}
	const gate = `{"webhook": {"url": "https://ops.example/ok"}}`
	f.addCluster("east", nil)
	made := a.text("POST /v1/gates?gateId=before&requestId=once", gate)
	browser := f.signedIn(testToken)

	oldCallbackKey := f.server.store.Keys.SigningKey(action.CallbackPurpose)
	startRun := func(id string, minutes int) string {
		uid := got(f.book(id, `"clusters": ["east"], "changeType": "CONTROL_PLANE_PATCH"`))(f).GetUid()
		f.startRun(id, maintenance.Run{Number: 1, StartTime: store.Now().Add(time.Duration(minutes) * time.Minute)})
		token := action.CallbackToken(oldCallbackKey, action.Callback{
			Window: id, WindowUID: uid, Task: "east_cluster", Run: 1,
		})
		return "POST /v1/windows/" + id + "/tasks/east_cluster:complete?token=" + token
	}
	underWay := startRun("under-way", 0)

	db := got(pgx.Connect(f.ctx, f.database))(f)
	defer db.Close(f.ctx)
	oldKey, newKey := make([]byte, 32), bytes.Repeat([]byte("n"), 32)
	dataKey := func(key []byte) (wrapped []byte) {
		f.must(db.QueryRow(f.ctx, "SELECT data_key FROM installation").Scan(&wrapped))
		return got(f.decrypt(key, "installation", wrapped))(f)
	}
	leaked := dataKey(oldKey)
	f.equal(f.openedBy(db, leaked), 4)
	f.equal(got(vault.RotateKey(f.ctx, f.database, oldKey, newKey))(f), true)

	// One replica first meets the new key in a write, and the other in a read.
	a.ok("POST /v1/gates?gateId=after", gate)
	browser.get(idle.url+"/clusters").is(200, "east")
	f.equal(f.openedBy(db, leaked), 0)
	f.equal(f.openedBy(db, dataKey(newKey)), 5)
	f.equal(a.text("POST /v1/gates?gateId=before&requestId=once", gate), made)
	a.ok(underWay, "{}")
	a.refuses(401, startRun("later", 10), "{}")
}

// startRun has a window's task in east wait for an action.
func (f *fixture) startRun(window string, run maintenance.Run) {
	f.Helper()
	f.edit(window, func(e *store.Edit) {
		task := got(e.Task(f.ctx, "east_cluster"))(f)
		task.Times.Maintain, task.Run = e.Now(), run
	})
}

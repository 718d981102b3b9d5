package maintenance

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

var supportEnd = time.Date(2027, 6, 28, 0, 0, 0, 0, time.UTC)

// releaseScene is a release of Kubernetes 1.34.3 in the channel "rapid", which "stable" follows.
type releaseScene struct {
	*Release
	ReleaseView
	t       *testing.T
	channel *Channel
}

func newReleaseScene(t *testing.T) *releaseScene {
	s := &releaseScene{t: t, channel: &Channel{Next: "stable", Soak: time.Hour, Gates: []string{"errors"}}}
	s.Release = &Release{
		Channel: "rapid", ID: "r", Spec: ReleaseSpec{Version: "1.34.3", Action: "node", ControlPlaneAction: "plane"},
	}
	if err := s.Spec.Check(); err != nil {
		t.Fatal(err)
	}
	s.ReleaseView = ReleaseView{
		Rules: &Rules{Clusters: map[string]*Cluster{}, Channels: map[string]*Channel{"rapid": s.channel, "stable": {}}},
		Live:  []*Release{s.Release}, Windows: map[string]*Window{}, Seen: map[string]*Sighting{},
	}
	return s
}

func (s *releaseScene) runs(cluster, server string, kubelets ...string) {
	s.Rules.Clusters[cluster] = &Cluster{Meta: Meta{ID: cluster}, Channel: "rapid"}
	s.Seen[cluster] = &Sighting{Server: server}
	for i, kubelet := range kubelets {
		s.Seen[cluster].Nodes = append(s.Seen[cluster].Nodes,
			SightedNode{Name: fmt.Sprint("n", i), NodeVersions: NodeVersions{Kubelet: kubelet}})
	}
}

// expect takes a step. A window is described by its change type, each wave's clusters and soak, and any deadline.
func (s *releaseScene) expect(want string) *Window {
	s.t.Helper()
	step := s.Next(&s.ReleaseView)
	have := fmt.Sprint(step.State, " promote=", step.Promote, " ", step.Message)
	var w *Window
	if step.Book != nil {
		w = &Window{Meta: Meta{ID: fmt.Sprint("w", len(s.Release.Windows))}, Spec: *step.Book, State: WindowPlanned}
		w.Spec.Normalize(supportEnd)
		if err := w.Spec.Check(); err != nil {
			s.t.Errorf("the window is not valid: %v", err)
		}
		s.Add(step.Booked, w)
		s.ReleaseView.Windows[w.ID], have = w, string(w.Spec.ChangeType)
		for _, wave := range w.Spec.Waves {
			have += fmt.Sprint(" ", wave.Clusters, wave.Soak)
		}
		have += fmt.Sprint(" deadline=", w.Spec.Deadline.Equal(supportEnd))
	}
	if !strings.Contains(have, want) {
		s.t.Fatalf("got %q, want %q", have, want)
	}
	return w
}

func succeed(w *Window) { w.State, w.Status.Progress.Succeeded = WindowSucceeded, 1 }

func TestReleaseKeepsToTheVersionSkew(t *testing.T) {
	for _, c := range []struct {
		version, plane, server, kubelet, want string
	}{
		{"1.34.3", "plane", "v1.34.1", "v1.34.1", "CONTROL_PLANE_PATCH"},
		{"1.34.3", "plane", "v1.33.9-gke.1", "v1.31.0", "CONTROL_PLANE_MINOR"},
		{"1.34.3", "plane", "v1.33.9", "v1.30.0", "too far behind an API server at 1.34.3: n0 (v1.30.0)"},
		{"1.27.0", "plane", "v1.26.0", "v1.24.0", "too far behind"},
		{"1.28.0", "plane", "v1.27.0", "v1.25.0", "CONTROL_PLANE_MINOR"},
		{"1.34.3", "plane", "v1.32.0", "v1.32.0", "Take it to 1.33 first"},
		{"1.34.3", "plane", "v1.34.3+k3s1", "v1.34.1", "PATCH_UPGRADE"},
		{"1.34.3", "plane", "v1.34.10", "v1.33.1", "MINOR_UPGRADE"},
		{"1.34.3", "plane", "v1.35.0", "v1.34.10", "proved nothing"},
		{"1.34.3+k3s2", "", "v1.34.3+k3s1", "v1.34.3+k3s1", "PATCH_UPGRADE"},
		{"1.34.3", "", "v1.33.9", "v1.33.9", "no kubelet may be newer"},
		{"1.30.1", "", "v1.34.0", "v1.30.0", "as old as 1.30.1"},
		{"1.34.3", "plane", "nightly", "v1.34.1", "cannot be checked"},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			s := newReleaseScene(t)
			s.Spec.Version, s.Spec.ControlPlaneAction = c.version, c.plane
			s.runs("a", c.server, c.kubelet)
			s.expect(c.want)
		})
	}
}

func TestReleaseDoesControlPlanesThenNodesThenMovesOn(t *testing.T) {
	s := newReleaseScene(t)
	s.channel.Waves = []Wave{{Scope: Scope{Clusters: []string{"b"}}, Soak: time.Minute, Canary: 1}}
	s.runs("a", "v1.34.1", "v1.34.1")
	s.runs("b", "v1.34.1", "v1.34.1")
	w := s.expect("CONTROL_PLANE_PATCH [b] 1m0s [a] 0s")
	s.expect("ROLLING_OUT promote=false It waits for windows/w0")
	succeed(w)
	s.runs("a", "v1.34.3", "v1.34.1")
	s.expect("WAITING promote=false The control plane of cluster b still reports v1.34.1")
	s.runs("b", "v1.34.3", "v1.34.1")
	w = s.expect("PATCH_UPGRADE [b] 1m0s [a] 1h0m0s")
	if spec := w.Spec; !spec.SkipCurrent || spec.Verify.KubeletVersion != "1.34.3" ||
		spec.Parameters["version"] != "1.34.3" || spec.Waves[1].Gates[0] != "errors" {
		t.Errorf("the window lacks the version or the gates: %+v", spec)
	}
	w.State, w.Status.SoakEnd = WindowRunning, supportEnd
	s.expect("SOAKING promote=false")
	w.State = WindowFailed
	s.expect("HALTED promote=false windows/w1 ended as FAILED")
	w.State = WindowSucceeded
	s.expect("proved nothing")
	succeed(w)
	s.expect("PROMOTED promote=true")

	s.To = "stable"
	clear(s.ReleaseView.Windows)
	s.expect("PROMOTED promote=false")
	s.runs("late", "v1.34.3", "v1.34.2")
	s.expect("PATCH_UPGRADE [late] 0s")
}

func TestEndOfSupportLiftsOnlyTheExclusionsOfClustersOnThatVersion(t *testing.T) {
	s := newReleaseScene(t)
	s.channel.EndOfSupport = []EndOfSupport{
		{Component: Kubernetes, Version: "1.32", Time: supportEnd},
		{Component: Kubernetes, Version: "1.34", Time: supportEnd},
	}
	s.runs("a", "v1.34.3", "v1.33.0", "v1.34.0")
	s.runs("b", "v1.34.3", "v1.32.5")
	succeed(s.expect("MINOR_UPGRADE [b] 0s deadline=true"))
	s.expect("MINOR_UPGRADE [a] 1h0m0s deadline=false")

	end, notices := &s.channel.EndOfSupport[0], map[string]bool{}
	for days := -40; days < 5; days++ {
		notices[end.DueNotice(supportEnd.AddDate(0, 0, days))] = true
	}
	if delete(notices, ""); len(notices) != 4 {
		t.Errorf("got the notices %v, want four", notices)
	}
	if len(s.channel.SupportNotice(end, "a", s.Seen["a"])) != 0 ||
		len(s.channel.SupportNotice(end, "b", s.Seen["b"])) != 1 {
		t.Error("want a notice for b alone")
	}
}

func TestReleasesTakeTurns(t *testing.T) {
	s := newReleaseScene(t)
	s.runs("a", "v1.34.3", "v1.34.1")
	rival := &Release{Channel: "rapid", ID: "a-older", Spec: s.Spec}
	s.Live = append(s.Live, rival)
	s.expect("It follows channels/rapid/releases/a-older")
	rival.CreateTime = supportEnd
	w := s.expect("PATCH_UPGRADE")
	s.expect("ROLLING_OUT")
	w.State = WindowFailed
	s.expect("SUPERSEDED")

	succeed(w)
	rival.Channel, rival.Spec.Published.Time = "stable", supportEnd
	s.expect("HALTED promote=false It has proved itself, but channels/stable/releases/a-older was published after it")
}

func TestReleaseWaitsForWhatItCannotReach(t *testing.T) {
	s := newReleaseScene(t)
	s.runs("a", "v1.34.3", "v1.34.1")
	s.Spec.Within = "env=dev"
	s.expect("WAITING promote=false Cluster a is not among those with env=dev")
	s.Spec.Within, s.channel.Waves = "", []Wave{{Scope: Scope{Clusters: []string{"canary"}}}}
	s.expect("Wave 1 of the channel has no subscriber")
	s.runs("canary", "")
	s.Seen["canary"].Error = "connection refused"
	s.expect("WAITING promote=false Cluster canary cannot be read: connection refused.")
}

func TestSkippedLastWaveIsNoSoak(t *testing.T) {
	w := &Window{Spec: WindowSpec{Waves: make([]Wave, 2)}}
	shares := []*Share{{Progress: Progress{Succeeded: 3}}, {Wave: 1, Progress: Progress{Skipped: 3}}}
	if w.LastWaveWorked(shares) {
		t.Error("an earlier wave's nodes counted for the last")
	}
	if shares[1].Progress.Succeeded++; !w.LastWaveWorked(shares) {
		t.Error("the last wave's node did not count")
	}
}

package planner_test

import (
	"slices"
	"testing"

	m "github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner"
)

func TestVersionSkewBindsEveryWindowThatNamesAVersion(t *testing.T) {
	t.Parallel()
	kubelet := func(version string) m.WindowSpec {
		return m.WindowSpec{ChangeType: m.MinorUpgrade, Verify: m.VerifySpec{KubeletVersion: version}}
	}
	parameter := func(change m.ChangeType, version string) m.WindowSpec {
		return m.WindowSpec{ChangeType: change, Parameters: map[string]string{"version": version}}
	}
	const all = "w:a1 w:a2 w:b1 w:b2"
	for name, tc := range map[string]struct {
		spec         m.WindowSpec
		master, old  bool
		holds, waits string
	}{
		"a newer kubelet": {spec: kubelet("1.37.0"), waits: "no kubelet may be newer"},
		"a newer kubelet, by parameter": {
			spec: parameter(m.MinorUpgrade, "v1.35.0"), waits: "no kubelet may be newer",
		},
		"a kubelet that is too old":      {spec: kubelet("1.30"), waits: "as old as 1.30"},
		"a patch ahead":                  {spec: kubelet("1.34.9"), holds: all},
		"the version of another program": {spec: parameter(m.PatchUpgrade, "1.7.2"), holds: all},
		"control-plane nodes first":      {spec: kubelet("1.34.9"), master: true, holds: "w:b2"},
		"they may bring the next minor":  {spec: kubelet("1.35.0"), master: true, holds: "w:b2"},
		"they may not skip one":          {spec: kubelet("1.36.0"), master: true, waits: "may not skip"},
		"they may not leave a kubelet behind": {
			spec: kubelet("1.35.0"), master: true, old: true, waits: "a1 (v1.31.0)",
		},
		"a control plane":            {spec: parameter(m.ControlPlaneMinor, "1.35.1"), holds: "w:"},
		"a control plane that skips": {spec: parameter(m.ControlPlaneMinor, "1.36.1"), waits: "may not skip"},
		"a control plane that goes back": {
			spec: parameter(m.ControlPlaneMinor, "1.33.1"), waits: "would be newer",
		},
	} {
		t.Run(name, func(t *testing.T) {
			y := newYard(t)
			y.Cluster.Status.Version = "v1.34.3"
			for _, node := range y.Inventory.Nodes {
				node.KubeletVersion = "v1.34.0"
			}
			if tc.master {
				y.Inventory.Nodes["b2"].Labels["node-role.kubernetes.io/control-plane"] = ""
			}
			if tc.old {
				y.Inventory.Nodes["a1"].KubeletVersion = "v1.31.0"
			}
			work := y.book("w", tc.spec)
			found := slices.ContainsFunc(planner.Preflight(&y.Snapshot, work.Window, y.now).Findings,
				func(f m.Finding) bool { return f.Blocking && f.Reason == m.VersionSkew })
			if y.holds(tc.holds); found != (tc.waits != "") {
				t.Errorf("the preflight finds a skew: %t", found)
			}
			if tc.waits != "" {
				y.waits(work, m.VersionSkew, tc.waits)
			}
		})
	}
}

func TestWorkersWaitForTheAPIServerAfterTheControlPlaneNodes(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	y.Cluster.Status.Version = "v1.34.3"
	work := y.book("w", m.WindowSpec{Nodes: []string{"a1", "b2"}, Verify: m.VerifySpec{KubeletVersion: "1.35.0"}})
	master := work.Tasks[1]
	master.Stage, master.Outcome, master.Hold.ControlPlane, work.Share.BeginTime = m.Done, m.TaskSucceeded, true, y.now
	y.holds("")
	y.waits(work, m.VersionSkew, "no kubelet may be newer")
	y.Cluster.Status.Version = "v1.35.0"
	y.holds("w:a1")
}

func TestARetryTakesNoKubeletBack(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	y.Cluster.Status.Version = "v1.34.3"
	work := y.book("w", m.WindowSpec{
		Nodes: []string{"a1"}, SkipCurrent: true, Verify: m.VerifySpec{KubeletVersion: "1.34.1"},
	})
	work.Tasks[0].Attempt, work.Tasks[0].ChangeTime, work.Share.BeginTime = 2, y.now, y.now
	y.Inventory.Nodes["a1"].KubeletVersion = "v1.34.2"
	if y.holds(""); work.Tasks[0].Outcome != m.TaskSkipped {
		t.Errorf("the task is %+v", work.Tasks[0])
	}
}

func TestWorkersGoOnOnceAFailedControlPlaneNodeIsSkipped(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	y.Cluster.Status.Version = "v1.34.3"
	work := y.book("w", m.WindowSpec{Nodes: []string{"a1", "b2"}, Verify: m.VerifySpec{KubeletVersion: "1.34.3"}})
	master := work.Tasks[1]
	master.Stage, master.Outcome, master.Hold.ControlPlane, work.Share.BeginTime = m.Done, m.TaskFailed, true, y.now
	y.holds("")
	y.waits(work, m.WaitingForTurn, "before workers")
	if _, err := work.Window.SkipTask(master, "operator"); err != nil {
		t.Fatal(err)
	}
	y.holds("w:a1")
}

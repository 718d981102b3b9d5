package web

import "testing"

func TestProse(t *testing.T) {
	v := &visit{input: input{clock: inBerlin(t)}, titles: map[string]string{
		"exclusions/q4": "Quarter close :skip", "policies/nights": "nights", "windows/w": "REPAIR endTime",
	}}
	for _, c := range [][2]string{
		{"Held until 2028-01-09T02:00:00Z or :release.", "Held until Sun 9 Jan 2028, 03:00 CET or “Release”."},
		{
			"Do it and then call :complete on windows/w/tasks/east.n-1.",
			"Do it and then press “Mark done” on the task of n-1 in east.",
		},
		{"Use :complete to end that early.", "Use “End soak” to end that early."},
		{"That task has failed: book a REPAIR window.", "That task has failed: book a repair window."},
		{"Its hook has yet to call :complete.", "Its hook has yet to report back."},
		{"Extend endTime, or set drain.timeout.", "Extend “End”, or set “Drain: Timeout”."},
		{"Mend waves[1].canarySoak.", "Mend “Wave 2: Canary soak”."},
		{"Exclusion q4 (Quarter close :skip) stops this work.", "The freeze “Quarter close :skip” stops this work."},
		{"It is held by window w. Wait.", "It is held by the window “REPAIR endTime”. Wait."},
		{"The hours of policy nights are closed.", "The hours of the policy “nights” are closed."},
		{"windows/w is ROLLING_BACK.", "The window “REPAIR endTime” is rolling back."},
		{
			"The action hook failed: endTime is FAILED. It is held until :retry.",
			"The action hook failed: endTime is FAILED. It is held until “Retry”.",
		},
		{"It waits for PodDisruptionBudget shop/db (maxUnavailable: 1; 2 of 3 pods healthy)."},
		{`Do "REPAIR :skip" on pod windows/web-0, whose nodeName is set, under a policy for drydock.dev.`},
	} {
		if c[1] == "" {
			c[1] = c[0]
		}
		if got := v.prose(c[0]); got != c[1] {
			t.Errorf("got %q, want %q", got, c[1])
		}
	}
}

// Package faults_test holds Drydock to its promises while processes die, freeze and are cut off.
//
// traffic_test.go books windows and hook_test.go answers them, kinds_test.go breaks things through the
// two proxies, and package checker judges what an outsider saw. round_test.go puts them together.
// Rollouts, steps, wishes and edits are more traffic for that round, and restores have one of their own.
package faults_test

import (
	"os"
	"testing"

	"github.com/drydock-k8s/drydock/integration/harness"
)

type object = harness.Object

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

// Package recipe holds the maintenance that ships with Drydock: scripts, the SSH actions that run them, and the
// fields of a window that put those in order. The service knows nothing of recipes, only of what they make.
package recipe

import (
	"embed"
	"fmt"
	"regexp"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

// Recipe is one job, such as patching.
type Recipe struct {
	// Name is also that of its script, and of its main action.
	Name    string
	Summary string

	parameters []*v1.Action_Parameter
	parts      []part
	// kubernetes means that the parameter "version" is one of Kubernetes.
	kubernetes bool
}

// part is one action of a recipe.
type part struct {
	// suffix is added to the recipe's name. The main action has none, and no phase.
	suffix, description string
	phase               v1.Step_Phase
	when                string
	// function is called at the end of the recipe's script. A part that reboots has the script of ssh-reboot.
	function string
	restarts v1.Action_Restart
	timeout  time.Duration
}

const reboot = "ssh-reboot"

// All lists the recipes.
var All = []*Recipe{{
	Name: "os-patch", Summary: "Installs updates with apt or dnf, and reboots if they need it. Skips a current node.",
	parameters: []*v1.Action_Parameter{{
		Name: "updates", Description: "Which to install: all, or security.", Default: "all", Pattern: "all|security",
	}},
	parts: []part{{
		suffix: "-check", description: "Finds out whether a node has updates to install, or needs a reboot.",
		phase: v1.Step_CHECK, function: "check", restarts: v1.Action_NEVER, timeout: 30 * time.Minute,
	}, {
		description: "Installs a node's updates.", function: "upgrade", restarts: v1.Action_MAYBE, timeout: time.Hour,
	}, {
		suffix: "-reboot", description: "Reboots a node after its updates.",
		phase: v1.Step_AFTER_ACTION, when: "reboot_needed=true", restarts: v1.Action_ALWAYS, timeout: 30 * time.Minute,
	}},
}, {
	Name: "kubeadm-upgrade", Summary: "Upgrades Kubernetes with kubeadm: control-plane nodes first, then workers.",
	kubernetes: true,
	parameters: []*v1.Action_Parameter{{
		Name: "version", Description: "The version to install, such as 1.34.3.", Required: true,
		Pattern: `v?1\.[1-9][0-9]*\.[0-9]+`,
	}},
	parts: []part{{
		suffix: "-prepare", description: "Installs kubeadm and runs kubeadm upgrade, for the control plane too.",
		phase: v1.Step_BEFORE_DRAIN, function: "prepare", restarts: v1.Action_NEVER, timeout: time.Hour,
	}, {
		description: "Installs the kubelet and restarts it.",
		function:    "upgrade_kubelet", restarts: v1.Action_MAYBE, timeout: time.Hour,
	}},
}, {
	Name: reboot, Summary: "Reboots over SSH, for hosts that allow no privileged pod.",
	parts: []part{{description: "Reboots a node over SSH.", restarts: v1.Action_ALWAYS, timeout: 30 * time.Minute}},
}}

// Names lists the recipes' names.
func Names() (names []string) {
	for _, r := range All {
		names = append(names, r.Name)
	}
	return names
}

// Find returns the recipe with a name.
func Find(name string) (*Recipe, error) {
	for _, r := range All {
		if r.Name == name {
			return r, nil
		}
	}
	return nil, fmt.Errorf("%q is not a recipe; there are %s", name, strings.Join(Names(), ", "))
}

//go:embed *.sh
var scripts embed.FS

var (
	include       = regexp.MustCompile(`(?m)^# shellcheck source=.*\n\. \./packages\.sh\n`)
	fileDirective = regexp.MustCompile(`\A# shellcheck .*\n`)
)

func script(name string) string {
	text, _ := scripts.ReadFile(name + ".sh")
	shared, _ := scripts.ReadFile("packages.sh")
	return string(include.ReplaceAllLiteral(text, fileDirective.ReplaceAll(shared, nil)))
}

// Script returns the recipe's script, which needs no other file.
func (r *Recipe) Script() string { return script(r.Name) }

// Actions returns the actions that run text, which is [Recipe.Script] or someone's changed copy, with a login.
func (r *Recipe) Actions(text string, login *v1.Action_Ssh) (actions []*v1.Action) {
	for _, p := range r.parts {
		a := &v1.Action{
			Name: "actions/" + r.Name + p.suffix, Description: p.description, Ssh: proto.CloneOf(login),
			Timeout: durationpb.New(p.timeout), RestartsNode: p.restarts, Parameters: r.parameters,
			SafeWithoutDrain: p.beforeDrain(), EachControlPlaneNode: r.kubernetes && p.beforeDrain(),
		}
		switch {
		case p.function != "":
			a.Ssh.Script = text + "\n" + p.function + "\n"
		case p.suffix != "":
			a.Ssh.Script = script(reboot)
		default:
			a.Ssh.Script = text
		}
		actions = append(actions, a)
	}
	return actions
}

func (p part) beforeDrain() bool { return p.phase == v1.Step_CHECK || p.phase == v1.Step_BEFORE_DRAIN }

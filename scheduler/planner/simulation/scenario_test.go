package simulation

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
)

var rewrite = flag.Bool("rewrite", false, "write each scenario's output into its file")

// TestScenarios plays the files in testdata, in one cluster and with no random faults. A line that
// starts with ">" is one of the commands below, and the indented lines after it are what then happens.
// The checker watches too.
func TestScenarios(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatalf("no scenarios: %v", err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			want, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			got := play(t, string(want))
			if *rewrite {
				if err := os.WriteFile(file, []byte(got), 0o600); err != nil {
					t.Fatal(err)
				}
			} else if diff := cmp.Diff(string(want), got); diff != "" {
				t.Errorf("the output has changed (-want +got); if that is right, run the test with -rewrite:\n%s", diff)
			}
		})
	}
}

type scenario struct {
	*cluster
	t     *testing.T
	out   strings.Builder
	fates []fate
}

func play(t *testing.T, text string) string {
	s := &scenario{t: t, cluster: newWorld(0).addCluster("east")}
	s.checker.scrutiny = 1
	s.script = func(effect.RunAction) (next fate) {
		if len(s.fates) == 0 {
			return succeeds
		}
		next, s.fates = s.fates[0], s.fates[1:]
		return next
	}
	s.log = func(detail bool, line string) {
		if !detail && !strings.HasSuffix(line, "reworded") {
			s.print("%s", strings.NewReplacer("east/", "", " east.", " ").Replace(line[len("00:"):]))
		}
	}
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(line, " ") {
			s.out.WriteString(line)
		}
		if words := strings.Fields(line); len(words) > 1 && words[0] == ">" {
			if commands[words[1]] == nil {
				t.Fatalf("no command %q", words[1])
			}
			commands[words[1]](s, words[2:])
		}
		if s.checker.violation != nil {
			t.Fatalf("%v\n%s", s.checker.violation, &s.out)
		}
	}
	return s.out.String()
}

var commands = map[string]func(s *scenario, args []string){
	// nodes SLOTS NAME[:ZONE]...
	"nodes": func(s *scenario, args []string) {
		for _, arg := range args[1:] {
			name, zone, _ := strings.Cut(arg, ":")
			s.addMachine(name, s.number(args[0]), map[string]string{maintenance.DefaultTopologyKey: zone})
		}
	},
	// deploy NAME REPLICAS MIN-AVAILABLE
	"deploy": func(s *scenario, args []string) {
		s.addWorkload(&workload{
			name: args[0], kind: deployment, replicas: s.number(args[1]), minAvailable: s.number(args[2]),
			startUp: 2 * time.Second, stopIn: time.Second,
		})
	},
	// slow NAME DURATION sets how long a workload's later pods take to start.
	"slow":    func(s *scenario, args []string) { s.workload(args[0]).startUp = s.duration(args[1]) },
	"cut-off": func(s *scenario, args []string) { s.cutOff(s.duration(args[0])) },
	// delay-evictions DURATION holds until it is set to 0s.
	"delay-evictions": func(s *scenario, args []string) { s.evictionDelay = s.duration(args[0]) },
	// restart-pods NODE
	"restart-pods": func(s *scenario, args []string) { s.restartPods(s.machine(args[0])) },
	// daemon NAME
	"daemon": func(s *scenario, args []string) {
		s.addWorkload(&workload{name: args[0], kind: daemonSet, startUp: 16 * time.Second})
	},
	"hide-leases": func(s *scenario, _ []string) { s.leasesHidden = true },
	// book, policy and exclude take an ID and JSON.
	"book": func(s *scenario, args []string) {
		spec := maintenance.WindowSpec{Scope: s.scope(), Action: mainHook}
		s.decode(args[1:], &spec)
		s.must(s.store.book(args[0], spec))
	},
	"policy": func(s *scenario, args []string) {
		policy := &maintenance.Policy{Meta: maintenance.Meta{ID: args[0]}, Scope: s.scope()}
		s.decode(args[1:], policy)
		s.store.changeRules(func(rules *maintenance.Rules) { rules.Policies = append(rules.Policies, policy) })
	},
	"exclude": func(s *scenario, args []string) {
		exclusion := &maintenance.Exclusion{
			Meta: maintenance.Meta{ID: args[0]}, Scope: s.scope(), StartTime: s.now, Stops: maintenance.ExcludeAll,
		}
		s.decode(args[1:], exclusion)
		s.store.changeRules(func(rules *maintenance.Rules) { rules.Exclusions = append(rules.Exclusions, exclusion) })
	},
	// surge ID JSON books a window that replaces its nodes. Its strategy's kind may be set to blueGreen.
	"surge": func(s *scenario, args []string) {
		rollouts.setUp(s.world)
		spec := maintenance.WindowSpec{
			Scope: s.scope(), Strategy: maintenance.Strategy{
				Kind: maintenance.Surge, Provision: provisionHook, Retire: retireHook,
			},
		}
		s.decode(args[1:], &spec)
		s.must(s.store.book(args[0], spec))
	},
	// gate ID open|closed
	"gate": func(s *scenario, args []string) {
		s.addGate(args[0], 0)
		s.setGate(args[0], args[1] == "open")
	},
	// hook FATE... says how the next runs go.
	"hook": func(s *scenario, args []string) {
		for _, arg := range args {
			s.fates = append(s.fates, fate(arg))
		}
	},
	// reports ACTION NODE NAME=VALUE... gives the outputs of that action's runs there, from now on.
	"reports": func(s *scenario, args []string) {
		outputs, err := maintenance.ParseOutputs(strings.Join(args[2:], "\n"))
		s.must(err)
		others := s.report
		s.report = func(run effect.RunAction) map[string]string {
			if run.Action.ID == args[0] && run.Task.Node == args[1] {
				return outputs
			}
			return others(run)
		}
	},
	"pause":  func(s *scenario, args []string) { s.pause(s.store.find(args[0])) },
	"resume": func(s *scenario, args []string) { s.resume(s.store.find(args[0])) },
	// run DURATION shows what happens, and skip does not.
	"run": (*scenario).run,
	"skip": func(s *scenario, args []string) {
		log := s.log
		s.log = nil
		s.run(args)
		s.log = log
	},
	// events DURATION shows what happens, but for the writes to nodes.
	"events": func(s *scenario, args []string) {
		log := s.log
		s.log = func(detail bool, line string) { log(detail || strings.Contains(line, " east/"), line) }
		s.run(args)
		s.log = log
	},
	"blockers":   (*scenario).blockers,
	"skip-task":  func(s *scenario, args []string) { s.skip(s.task(args)) },
	"rollback":   func(s *scenario, args []string) { s.rollBack(s.store.find(args[0])) },
	"reregister": func(s *scenario, args []string) { s.reregister(s.machine(args[0])) },
	"delete":     func(s *scenario, args []string) { s.remove(s.machine(args[0])) },
	"flap":       func(s *scenario, args []string) { s.flap(s.machine(args[0])) },
	"status":     (*scenario).status,
	"crash":      func(s *scenario, _ []string) { s.crash(15 * time.Second) },
	"cancel":     func(s *scenario, args []string) { s.cancel(s.store.find(args[0])) },
	"retry":      func(s *scenario, args []string) { s.retry(s.task(args)) },
	"release":    func(s *scenario, args []string) { s.release(s.task(args)) },
	// complete WINDOW NODE [RUN]
	"complete": func(s *scenario, args []string) {
		s.complete(s.task(args[:2]), maintenance.Completion{Run: s.number(append(args, "0")[2])})
	},
	"cordon":   func(s *scenario, args []string) { s.cordon(s.machine(args[0])) },
	"uncordon": func(s *scenario, args []string) { s.uncordon(s.machine(args[0])) },
}

func (s *scenario) run(args []string) {
	length := s.duration(args[0])
	s.after(length, func() {})
	s.runUntil(s.now.Sub(epoch) + length)
}

func (s *scenario) blockers([]string) {
	for _, r := range s.store.records {
		s.print("%s is %s", r.window.ID, r.window.State)
		for _, blocker := range r.window.Status.Blockers {
			s.print("  %s: %s", blocker.Reason, blocker.Message)
		}
	}
}

func (s *scenario) status([]string) {
	s.blockers(nil)
	for _, m := range s.machines {
		node := s.truth.Nodes[m.name]
		if node == nil {
			continue
		}
		marks := []string{map[bool]string{false: "schedulable", true: "cordoned"}[node.Unschedulable]}
		for _, condition := range node.Conditions {
			if condition.Status != "False" {
				marks = append(marks, fmt.Sprintf("%s=%s", condition.Type, condition.Status))
			}
		}
		s.print("%s: %s; pods: %d", m.name, strings.Join(marks, ", "), len(s.tenants(m.name)))
	}
}

var relative = regexp.MustCompile(`"\+?\d+[smh]"`)

// decode reads JSON in which "5m" is a duration and "+5m" a time.
func (s *scenario) decode(words []string, into any) {
	text := relative.ReplaceAllStringFunc(strings.Join(words, " "), func(quoted string) string {
		length := s.duration(strings.Trim(quoted, `"`))
		if quoted[1] == '+' {
			return strconv.Quote(s.now.Add(length).Format(time.RFC3339Nano))
		}
		return strconv.FormatInt(int64(length), 10)
	})
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	s.must(decoder.Decode(into))
}

func (s *scenario) scope() maintenance.Scope { return maintenance.Scope{Clusters: []string{s.id}} }

// task reads WINDOW NODE [rollback].
func (s *scenario) task(args []string) *maintenance.Task {
	id := s.id + "." + args[1]
	if len(args) > 2 {
		id = args[2] + "_" + id
	}
	return s.store.find(args[0]).task(s.id, id)
}

func (s *scenario) duration(text string) time.Duration {
	length, err := time.ParseDuration(text)
	s.must(err)
	return length
}

func (s *scenario) number(text string) int {
	n, err := strconv.Atoi(text)
	s.must(err)
	return n
}

func (s *scenario) print(format string, args ...any) { fmt.Fprintf(&s.out, "  "+format+"\n", args...) }

func (s *scenario) must(err error) {
	if err != nil {
		s.t.Fatal(err)
	}
}

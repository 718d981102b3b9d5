package hostlist

import (
	"fmt"
	"strings"
	"testing"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

func testFleet() *Fleet {
	f := &Fleet{Cluster: func(name string) []string {
		return []string{maintenance.IDIn("clusters", strings.ToLower(name))}
	}}
	for entry, addresses := range map[string]maintenance.Addresses{
		"east/db-01": "InternalIP=10.0.0.1", "east/db-02": "InternalIP=fd00::2",
		"west/web-01.dc2.example.com": "InternalIP=10.0.1.1",
		"east/node-01":                "InternalIP=10.0.0.5", "west/node-01": "InternalIP=10.0.1.5",
	} {
		cluster, node := maintenance.SplitNode(entry)
		f.Add(&maintenance.NodeStatus{Cluster: cluster, Node: node, Addresses: addresses})
	}
	return f
}

func resolve(t *testing.T, f *Fleet, text string) string {
	t.Helper()
	result, err := f.Resolve(text)
	if err != nil {
		return err.Error()
	}
	lines := result.Nodes
	for _, p := range result.Problems {
		lines = append(lines, fmt.Sprintf("%d: %s", p.Line, p.Message))
	}
	return strings.Join(lines, "\n")
}

func TestEveryFormOfAListGivesTheSameNodes(t *testing.T) {
	for _, text := range []string{
		"db-01\ndb-02\nweb-01\n",
		"db-01, db-02 web-01",
		"\ufeffHostname\r\n\r\nDB-01\r\ndb-02\r\ndb-01\r\n\r\nWEB-01.DC2.example.com.\r\n",
		"Affected hosts:\rdb-01.dc1.example.com, FD00:0::2\r10.0.1.1",
		"Dear customer\nThese servers lose power:\n> - db-01 (10.0.0.1)\n> - db-02\n> * web-01\u00a0",
		"# rack 4\n1. EAST/db-01\n2. clusters/east/nodes/db-02\n3. node/web-01",
		"sep=;\nServers of rack 4;;\nRack name;Host;Note\n4;db-01;\"a; b\"\n;;\n4;db-02;old server\n4;web-01;",
		"IP address,Server\n10.0.0.1,db-01\nfd00::2,\nIP address,Server\n192.0.2.1,web-01",
		"Asset name\tIP\nA1\t10.0.0.1\nA2\tfd00::2\nA3\t10.0.1.1",
		"NAME     STATUS   ROLES\ndb-01    Ready    etcd,master\ndb-02    Ready    <none>\nweb-01   Ready    <none>",
		"| Node | Cluster |\n|---|---|\n| db-01 | East |\n| db-02 | east |\n| web-01 | west |",
	} {
		if got := resolve(t, testFleet(), text); got != "east/db-01\neast/db-02\nwest/web-01.dc2.example.com" {
			t.Errorf("%q gives\n%s", text, got)
		}
	}
}

func TestNoHostIsGuessedOrLeftOut(t *testing.T) {
	const either = `"node-01" may be any of east/node-01, west/node-01; write one of those`
	for text, want := range map[string]string{
		"node-99\ndb-01\nnode-01\nNODE-99\n10.0.0.9": `1: "node-99" is not a known node` + "\n3: " + either +
			"\n" + `5: "10.0.0.9" is not a known node`,
		"host,ip\nnode-01,10.0.1.5":                "west/node-01",
		"host,cluster\nnode-01,east":               "east/node-01",
		"host,cluster\ndb-01,west\ndb-02,east":     `2: "west/db-01" is not a known node`,
		"ip,host\n10.0.0.1,db-77\nfd00::2,db-02":   `2: "db-77" is not a known node`,
		"host,note\ndb-77,old server\ndb-01,":      `2: "db-77" is not a known node`,
		"host,note\ndb-01,,db-02":                  `2: "db-01 db-02" does not fit the header on line 1`,
		"db77 (server)\ndb-01":                     `1: "db77" is not a known node` + "\n1:",
		"db-77,old server\ndb-01,":                 "known node\n1: \"old\" is not a known node\n1:",
		"db-01,db-02,db-77\nweb-01,db-01":          `1: "db-77" is not a known node`,
		"web-01.dc9.example.com":                   `1: "web-01.dc9.example.com" is not a known node`,
		"host,spare\ndb-01,db-02":                  `2: "db-01" may be any of east/db-01, east/db-02`,
		"db-01.dc1.example\ndb-01.dc2.example":     `and "db-01.dc1.example" both look like`,
		"host,note\ndb-01,\"open\ndb-02,\nweb-01,": `quoted-field`,
	} {
		if got := resolve(t, testFleet(), text); !strings.Contains(got, want) ||
			strings.Count(got, "\n") != strings.Count(want, "\n") {
			t.Errorf("%q gives\n%s\nwant\n%s", text, got, want)
		}
	}
}

func TestAShortHostnameDoesNotStandForAnotherDomain(t *testing.T) {
	f := testFleet()
	f.Add(&maintenance.NodeStatus{Cluster: "east", Node: "app-01.dc1.example.com", Addresses: "Hostname=app-01"})
	for text, want := range map[string]string{
		"app-01":                 "east/app-01.dc1.example.com",
		"app-01.dc2.example.com": `1: "app-01.dc2.example.com" is not a known node`,
	} {
		if got := resolve(t, f, text); got != want {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}

func TestAnyNameMayBeInAClusterThatCannotBeSeen(t *testing.T) {
	f := testFleet()
	f.Unseen = "east"
	if got := resolve(t, f, "DB-77\ndb-01"); got != "east/db-77\neast/db-01" {
		t.Errorf("got %s", got)
	}
}

func TestWhatIsPassedOverIsSaid(t *testing.T) {
	result, err := testFleet().Resolve("db-77\nHost,Spare\ndb-78,db-01.example.com")
	if err != nil {
		t.Fatal(err)
	}
	said := strings.Join(result.Warnings, " ")
	for _, word := range []string{"db-77", `"Host" has no known node`, "db-01.example.com as east/db-01"} {
		if !strings.Contains(said, word) {
			t.Errorf("%q does not say %s", said, word)
		}
	}
}

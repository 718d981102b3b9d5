// Package hostlist finds the nodes that a list of hosts means, as someone has mailed it or a spreadsheet has saved it.
// A host that is left out could lose power undrained, so whatever may be a host and is not found is a problem.
package hostlist

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// Result has either nodes or problems.
type Result struct {
	// Nodes are "{cluster}/{node}", once each and in the list's order.
	Nodes    []string  `json:"nodes"`
	Clusters []string  `json:"clusters"`
	Problems []Problem `json:"problems"`
	Warnings []string  `json:"warnings"`
}

// Problem is a host that is no node, or may be more than one.
type Problem struct {
	Line int    `json:"line"`
	Host string `json:"host"`
	// Candidates are empty for an unknown host.
	Candidates []string `json:"candidates"`
	Message    string   `json:"message"`
}

// Resolve returns an error only for a text that cannot be read at all.
func (f *Fleet) Resolve(text string) (*Result, error) {
	rows, err := readRows(text)
	if err != nil {
		return nil, err
	}
	r := &reading{Fleet: f, taken: map[string]string{}, reported: map[string]bool{}}
	header, rows := r.cutHeader(rows)
	if header.filled() > 1 {
		r.table(header, rows)
	} else {
		r.list(rows)
	}
	if len(r.shortened) > 0 {
		r.Warnings = append(r.Warnings,
			"These were matched by their first part alone: "+maintenance.Some(r.shortened)+".")
	}
	if len(r.Problems) > 0 {
		r.Nodes, r.Clusters = nil, nil
	}
	slices.Sort(r.Clusters)
	r.Clusters = slices.Compact(r.Clusters)
	return &r.Result, nil
}

type reading struct {
	*Fleet
	Result
	// taken has the nodes so far, with the name of which each is only the first part, if any.
	taken     map[string]string
	reported  map[string]bool
	shortened []string
}

// cutHeader takes the widest row with a heading, of those above the first known host. What is above that is a title.
func (r *reading) cutHeader(rows []row) (header row, rest []row) {
	at := -1
	for i, candidate := range rows {
		if slices.ContainsFunc(candidate.words(), r.known) {
			break
		}
		follows := at == i-1 && candidate.filled() == 1 && header.filled() == 1
		if candidate.isHeader() && (candidate.filled() > header.filled() || follows) {
			at, header = i, candidate
		}
	}
	if at > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("Line %d is the header, so what is above it is not read: %q.",
			header.line, maintenance.Shorten(strings.Join(slices.Concat(wordsOf(rows[:at])...), " "), 200)))
	}
	return header, rows[at+1:]
}

func wordsOf(rows []row) (words [][]string) {
	for _, r := range rows {
		words = append(words, r.words())
	}
	return words
}

// list takes every word for a host.
func (r *reading) list(rows []row) {
	for _, row := range rows {
		for _, host := range row.words() {
			r.take(row.line, host, r.find(host, ""))
		}
	}
}

// table takes one host from each row. The other columns in which hosts are found, such as addresses, tell apart nodes
// of one name, and stand in for an empty cell.
func (r *reading) table(header row, rows []row) {
	rows = slices.DeleteFunc(rows, func(other row) bool { return slices.Equal(other.cells, header.cells) })
	cluster, columns := slices.IndexFunc(header.cells, clusterHeading.MatchString), r.hostColumns(header, rows)
	if first := slices.IndexFunc(header.cells, hostHeading.MatchString); !slices.Contains(columns, first) {
		r.Warnings = append(r.Warnings, fmt.Sprintf("The hosts are those of the column %q, as %q has no known node.",
			maintenance.Shorten(header.cell(columns[0]), 80), maintenance.Shorten(header.cell(first), 80)))
	}
	for _, row := range rows {
		var hosts []string
		for _, column := range columns {
			if row.cell(column) != "" {
				hosts = append(hosts, row.cell(column))
			}
		}
		if len(hosts) == 0 || slices.ContainsFunc(row.cells[min(len(header.cells), len(row.cells)):], r.known) {
			r.refuse(row.line, strings.Join(row.words(), " "), nil, "does not fit the header on line %d", header.line)
			continue
		}
		found := r.find(hosts[0], row.cell(cluster))
		for _, other := range hosts[1:] {
			others := r.find(other, row.cell(cluster)).nodes
			both := slices.DeleteFunc(slices.Clone(found.nodes), func(node string) bool {
				return !slices.Contains(others, node)
			})
			if len(both) > 0 {
				found.nodes = both
			} else if len(found.nodes) > 0 {
				found.nodes = append(found.nodes, others...)
			}
		}
		if named := row.cell(cluster); named != "" && len(found.nodes) == 0 {
			hosts[0] = named + "/" + hosts[0]
		}
		r.take(row.line, hosts[0], found)
	}
}

func (r *reading) known(host string) bool { return len(r.find(host, "").nodes) > 0 }

// hostColumns returns those in which any node is found, with names before addresses, since networks reuse those.
func (r *reading) hostColumns(header row, rows []row) (columns []int) {
	rank := map[int]int{}
	for column, heading := range header.cells {
		at := slices.IndexFunc(rows, func(row row) bool { return r.known(row.cell(column)) })
		if at < 0 || clusterHeading.MatchString(heading) {
			continue
		}
		if columns = append(columns, column); strings.Trim(rows[at].cell(column), "0123456789.") == "" ||
			strings.Contains(rows[at].cell(column), "::") {
			rank[column] = 1
		}
	}
	slices.SortStableFunc(columns, func(a, b int) int { return cmp.Compare(rank[a], rank[b]) })
	if len(columns) == 0 {
		return []int{slices.IndexFunc(header.cells, hostHeading.MatchString)}
	}
	return columns
}

func (r *reading) take(line int, host string, found match) {
	if cluster, name := maintenance.SplitNode(strings.ToLower(host)); len(found.nodes) == 0 && r.Unseen != "" &&
		cmp.Or(cluster, r.Unseen) == r.Unseen && len(validation.IsDNS1123Subdomain(name)) == 0 {
		found = match{nodes: []string{r.Unseen + "/" + name}}
	}
	if len(found.nodes) == 0 {
		r.refuse(line, host, nil, "is not a known node")
		return
	}
	node := found.nodes[0]
	switch earlier, repeated := r.taken[node]; {
	case len(found.nodes) > 1:
		r.refuse(line, host, found.nodes, "may be any of %s; write one of those", maintenance.Some(found.nodes))
	case earlier != "" && found.byFirstPart != "" && earlier != found.byFirstPart:
		r.refuse(line, host, found.nodes, "and %q both look like %s; keep the one that is", earlier, node)
	case !repeated:
		cluster, _ := maintenance.SplitNode(node)
		if r.Nodes, r.Clusters = append(r.Nodes, node), append(r.Clusters, cluster); found.byFirstPart != "" {
			r.shortened = append(r.shortened, found.byFirstPart+" as "+node)
		}
		fallthrough
	default:
		r.taken[node] = cmp.Or(earlier, found.byFirstPart)
	}
}

func (r *reading) refuse(line int, host string, candidates []string, format string, args ...any) {
	if host = maintenance.Shorten(host, 260); !r.reported[strings.ToLower(host)] {
		r.reported[strings.ToLower(host)] = true
		r.Problems = append(r.Problems, Problem{
			Line: line, Host: host, Candidates: candidates,
			Message: fmt.Sprintf("%q ", host) + fmt.Sprintf(format, args...),
		})
	}
}

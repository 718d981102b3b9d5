package web

import (
	"slices"
	"strconv"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

const (
	// mostRows is the API's limit on steps and on waves.
	mostRows = 50
	// focusField names the row, or the list, that a button has just changed.
	focusField = "focus"
)

// rowFields has the fields of a row of each list that a form can grow. The list's own field counts its rows.
var rowFields = map[string][]string{
	"steps": {"phase", "action", "name", "when", "parameters"},
	"waves": {"clusters", "clusterSelector", "soak", "gates", "canary", "canarySoak", "requireApproval"},
}

// rows returns the path of each row of a list, such as "steps[0]".
func (in input) rows(list string) (paths []string) {
	count, _ := strconv.Atoi(in.value(list))
	for i := range min(count, mostRows) {
		paths = append(paths, maintenance.Item(list, i))
	}
	return paths
}

// editRows adds or removes a row, and reports whether a button asked for that.
func (in input) editRows() bool {
	for list, fields := range rowFields {
		rows := in.rows(list)
		if in.value("add") == list {
			in.r.Form.Set(list, strconv.Itoa(len(rows)+1))
			in.r.Form.Set(focusField, maintenance.Item(list, len(rows)))
			return true
		}
		if at := slices.Index(rows, in.value("remove")); at >= 0 {
			for i := at; i < len(rows); i++ {
				for _, field := range fields {
					in.r.Form[rows[i]+"."+field] = in.r.Form[maintenance.Item(list, i+1)+"."+field]
				}
			}
			in.r.Form.Set(list, strconv.Itoa(len(rows)-1))
			in.r.Form.Set(focusField, list)
			return true
		}
	}
	return false
}

// uses reports whether any of these fields or lists is filled in or has just been edited, so that the part of
// the form which has them stays open.
func (in input) uses(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		if rowFields[name] != nil {
			return len(in.rows(name)) > 0 || in.value(focusField) == name
		}
		return in.value(name) != ""
	})
}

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
func (v *visit) rows(list string) (paths []string) {
	count, _ := strconv.Atoi(v.value(list))
	for i := range min(count, mostRows) {
		paths = append(paths, maintenance.Item(list, i))
	}
	return paths
}

// editRows adds or removes a row, and reports whether a button asked for that.
func (v *visit) editRows() bool {
	for list, fields := range rowFields {
		rows := v.rows(list)
		if v.value("add") == list {
			v.r.Form.Set(list, strconv.Itoa(len(rows)+1))
			v.r.Form.Set(focusField, maintenance.Item(list, len(rows)))
			return true
		}
		if at := slices.Index(rows, v.value("remove")); at >= 0 {
			for i := at; i < len(rows); i++ {
				for _, field := range fields {
					v.r.Form[rows[i]+"."+field] = v.r.Form[maintenance.Item(list, i+1)+"."+field]
				}
			}
			v.r.Form.Set(list, strconv.Itoa(len(rows)-1))
			v.r.Form.Set(focusField, list)
			return true
		}
	}
	return false
}

// uses reports whether any of these fields or lists is filled in or has just been edited, so that the part of
// the form which has them stays open.
func (v *visit) uses(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		if rowFields[name] != nil {
			return len(v.rows(name)) > 0 || v.value(focusField) == name
		}
		return v.value(name) != ""
	})
}

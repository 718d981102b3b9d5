package listing

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/vault"
)

// PageOf pages through a list that is not stored. items are sorted by key, and list names them.
func PageOf[T any](
	keys *vault.Vault, list string, items []T, key func(*T) string, query Query,
) (page Page[T], err error) {
	if query.PageSize < 0 {
		return page, maintenance.InvalidField("pageSize", strconv.Itoa(query.PageSize), "is negative", "100")
	}
	if query.PageToken != "" {
		last, err := readPageToken(keys, query.PageToken, list)
		if err != nil {
			return page, err
		}
		at, found := slices.BinarySearchFunc(items, last.Name, func(item T, name string) int {
			return cmp.Compare(key(&item), name)
		})
		if found {
			at++
		}
		items = items[at:]
	}
	page.Items = items[:min(len(items), cmp.Or(query.PageSize, defaultPageSize), maxPageSize)]
	if n := len(page.Items); n < len(items) {
		page.Next, err = pageToken(keys, position{Name: key(&items[n-1])}, list)
	}
	return page, err
}

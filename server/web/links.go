package web

import (
	"maps"
	"net/url"
	"slices"
	"strings"
)

// link is the address of a page in the viewer's zone. Its parameters come as pairs of name and value.
func (v *visit) link(path string, pairs ...string) string {
	query := url.Values{}
	for pair := range slices.Chunk(pairs, 2) {
		query.Add(pair[0], pair[1])
	}
	return v.linkWith(path, query)
}

func (v *visit) linkWith(path string, query url.Values) string {
	query.Set("tz", v.zone.String())
	return (&url.URL{Path: path, RawQuery: strings.ReplaceAll(query.Encode(), "%2F", "/")}).String()
}

// linkTo is the address of the page that shows a resource, or "" if it has none.
func (v *visit) linkTo(name string) string {
	collection, rest, _ := strings.Cut(name, "/")
	id, _, _ := strings.Cut(rest, "/")
	page := map[string]string{
		"windows": "/windows/", "clusters": "/clusters/", "exclusions": "/freezes/", "schedules": "/schedules/",
	}[collection]
	if page == "" || id == "" {
		return ""
	}
	return v.link(page + id)
}

// here is this page's address with some parameters changed, given as pairs of name and value.
func (v *visit) here(pairs ...string) string {
	query := without(v.r.URL.Query())
	for pair := range slices.Chunk(pairs, 2) {
		query.Set(pair[0], pair[1])
	}
	return v.linkWith(v.r.URL.Path, query)
}

// without also drops what a form has left empty.
func without(query url.Values, names ...string) url.Values {
	for _, name := range names {
		query.Del(name)
	}
	maps.DeleteFunc(query, func(_ string, values []string) bool { return len(values) == 1 && values[0] == "" })
	return query
}

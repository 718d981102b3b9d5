package web

import "strconv"

// paging counts from 1.
type paging struct{ page, pages int }

// pageOf cuts out the page that the address asks for, or the nearest that there is.
func pageOf[T any](v *visit, all []T, size int) ([]T, paging) {
	asked, _ := strconv.Atoi(v.value("page"))
	p := paging{pages: max(1, (len(all)+size-1)/size)}
	p.page = min(max(asked, 1), p.pages)
	return all[(p.page-1)*size : min(p.page*size, len(all))], p
}

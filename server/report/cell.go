package report

import "github.com/drydock-k8s/drydock/internal/maintenance"

// Cell makes text safe for a CSV file: no spreadsheet takes any of it for a formula.
func Cell(text string) string { return formula.ReplaceAllString(maintenance.Printable(text), "$1'$2") }

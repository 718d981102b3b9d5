// Package maintenance has Drydock's domain: windows, tasks, the rules that bind them, and the one
// table of legal task transitions. It does no I/O and reads no clock.
//
// The JSON tags in this package are the stored format. Rename one only together with a migration.
package maintenance

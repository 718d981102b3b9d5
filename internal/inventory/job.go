package inventory

// Job is what a Job can stand.
type Job struct {
	Namespace, UID string
	// Spare is how many more of its pods can be evicted before it fails.
	Spare int
	// IndexLimit is how many failures one index may have had if its pod is to be evicted.
	IndexLimit int32
}

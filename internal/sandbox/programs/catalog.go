package programs

// Package is a set of programs that are installed together and must come from one directory.
type Package struct {
	// Name names the package in messages and in the cache.
	Name string
	// Programs are the executables. The first is asked for its --version.
	Programs []string
	// Version is what gets installed, and Oldest the oldest existing installation that will do.
	Version, Oldest string
	// Dirs are patterns of directories, beyond PATH, where systems put the programs.
	Dirs []string
	// Conda lists the conda-forge packages, each of which is pinned to Version.
	Conda []string
	// System lists the system's packages by the name of its package manager.
	System map[string][]string
	// Unpacked lists Debian's packages that are unpacked into the cache, and not installed.
	Unpacked []string
	// GoModule is the directory of this repository whose go.mod pins the programs as its tools.
	GoModule string
	// KubernetesRelease says that the Kubernetes project publishes each program as a binary.
	KubernetesRelease bool
	// RefusesRoot says that root runs the programs as another user, who must be able to reach them.
	RefusesRoot bool
	// ForGuest says that the programs are copied into a virtual machine. They are never run here, not
	// even for their version, so only the pinned installation will do.
	ForGuest bool
}

const kubernetesVersion = "1.34.3"

// catalog has everything that can be found. A new program needs only an entry here.
var catalog = []Package{
	{
		Name:     "postgresql",
		Programs: []string{"postgres", "initdb"},
		Version:  "18.6",
		Oldest:   "14",
		Dirs: []string{
			"/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/usr/libexec/postgresql*",
			"/opt/homebrew/opt/postgresql*/bin", "/usr/local/opt/postgresql*/bin",
		},
		Conda: []string{"postgresql"},
		System: map[string][]string{
			"apt-get": {"postgresql"}, "dnf": {"postgresql-server"}, "apk": {"postgresql"}, "brew": {"postgresql@18"},
		},
		RefusesRoot: true,
	},
	{
		Name:     "etcd",
		Programs: []string{"etcd"},
		Version:  "3.4.16",
		Oldest:   "3.4.16",
		Conda:    []string{"etcd"},
		System:   map[string][]string{"apt-get": {"etcd-server"}, "dnf": {"etcd"}, "apk": {"etcd"}, "brew": {"etcd"}},
	},
	{
		// kubectl belongs here because the one on PATH may be of any version, or a cloud's wrapper.
		Name:              "kubernetes",
		Programs:          []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl"},
		Version:           kubernetesVersion,
		Oldest:            "1.32",
		Conda:             []string{"kubernetes-server", "kubernetes-client"},
		KubernetesRelease: true,
	},
	{
		Name:     "shellcheck",
		Programs: []string{"shellcheck"},
		Version:  "0.11.0",
		Oldest:   "0.8",
		Conda:    []string{"shellcheck"},
		System: map[string][]string{
			"apt-get": {"shellcheck"}, "dnf": {"ShellCheck"}, "apk": {"shellcheck"}, "brew": {"shellcheck"},
		},
	},
}

//go:build realnode

// Package guest runs a real Kubernetes node for tests: Debian with systemd, containerd, sshd and a
// kubelet, under QEMU's software emulation.
//
// The guest reaches only the loopback ports that are forwarded to it, and is reached only through
// ports on loopback. Its Node's address is 127.0.0.1, so nothing learns the guest's own.
package guest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/drydock-k8s/drydock/internal/sandbox/controlplane"
	"github.com/drydock-k8s/drydock/internal/sandbox/process"
	"github.com/drydock-k8s/drydock/internal/sandbox/programs"
)

const (
	// NodeName is the name of the guest's Node.
	NodeName = "guest"
	// Busybox is the one image that a new guest has.
	Busybox = "busybox:1.37.0"
	// Host is the address at which the guest and its pods find the forwarded ports.
	Host = "10.0.2.100"
	// Version is that of a new guest's kubelet.
	Version = "1.34.3"
	// OldVersion is the one to upgrade from. The guest's repositories have both.
	OldVersion = "1.33.4"
)

const firstBootTimeout = 10 * time.Minute

// Guest is one virtual machine. Its disk keeps changes until [Guest.Stop].
type Guest struct {
	// SSH is how to sign in.
	SSH Login

	plane       *controlplane.ControlPlane
	tools, disk string
	dir         *process.TempDir
	forwarded   []int
	kubeletPort int
	graceful    bool
	qemu        *process.Process
}

// Start boots a new guest, and returns once it is a Ready node of the control plane. It can reach the
// API server and the given ports of 127.0.0.1. ctx bounds only the start, which may have to build the disk.
func Start(ctx context.Context, plane *controlplane.ControlPlane, ports ...int) (*Guest, error) {
	qemu, err := programs.Path(ctx, "qemu-system-x86_64")
	if err != nil {
		return nil, err
	}
	g := &Guest{plane: plane, tools: filepath.Dir(qemu), forwarded: append([]int{plane.Port()}, ports...)}
	if g.disk, err = builtDisk(ctx); err != nil {
		return nil, err
	}
	if g.SSH, err = newLogin(g.disk); err != nil {
		return nil, err
	}
	if g.kubeletPort, err = process.FreePort(); err != nil {
		return nil, err
	}
	if g.dir, err = process.NewTempDir(ctx, "guest"); err != nil {
		return nil, err
	}
	if err := g.firstBoot(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("start the guest: %w\n%s", err, g.Logs()), g.Stop())
	}
	return g, nil
}

func (g *Guest) firstBoot(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, firstBootTimeout)
	defer cancel()
	overlay := exec.CommandContext(ctx, filepath.Join(g.tools, "qemu-img"),
		"create", "-f", "qcow2", "-F", "raw", "-b", filepath.Join(g.disk, "disk"), g.file("disk"))
	if out, err := overlay.CombinedOutput(); err != nil {
		return fmt.Errorf("qemu-img: %w\n%s", err, out)
	}
	if err := g.PowerOn(ctx); err != nil {
		return err
	}
	if err := g.LoadImage(ctx, filepath.Join(g.disk, "busybox.tar")); err != nil {
		return err
	}
	return g.join(ctx)
}

// PowerOn starts a guest that is off, and waits until sshd answers.
func (g *Guest) PowerOn(ctx context.Context) error {
	if g.qemu != nil {
		return errors.New("the guest is already on")
	}
	console, err := os.OpenFile(g.file("console"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer console.Close()
	cmd := exec.Command(filepath.Join(g.tools, "qemu-system-x86_64"),
		"-nodefaults", "-no-user-config", "-display", "none", "-serial", "stdio",
		"-machine", "q35", "-accel", "tcg", "-m", "1536",
		// The kernel has NVMe and ext4 built in, so it needs no initrd. Its check of the timer fails when the
		// host stalls.
		"-kernel", filepath.Join(g.disk, "kernel"),
		"-append", "root=/dev/nvme0n1 rootwait rw console=ttyS0 quiet mitigations=off no_timer_check cryptomgr.notests",
		"-drive", "if=none,id=disk,format=qcow2,cache=unsafe,file="+g.file("disk"),
		"-device", "nvme,drive=disk,serial=guest", "-device", "virtio-rng-pci",
		"-netdev", g.network(), "-device", "virtio-net-pci,netdev=net,romfile=",
	)
	cmd.Stdout, cmd.Stderr = console, console
	if g.qemu, err = process.Start(cmd, syscall.SIGKILL); err != nil {
		return err
	}
	return g.await(ctx, "true")
}

func (g *Guest) network() string {
	options := []string{
		"user,id=net,restrict=on,ipv6=off",
		fmt.Sprintf("hostfwd=tcp:%s-:22", process.Loopback(g.SSH.Port)),
		// The API server dials the port that the kubelet reports, so it is the same on both sides.
		fmt.Sprintf("hostfwd=tcp:%s-:%d", process.Loopback(g.kubeletPort), g.kubeletPort),
	}
	for _, port := range g.forwarded {
		// Without a command, QEMU would carry a single connection.
		options = append(options, fmt.Sprintf("guestfwd=tcp:%s:%d-cmd:%s -lf/dev/null STDIO TCP:%s",
			Host, port, filepath.Join(g.tools, "socat"), process.Loopback(port)))
	}
	return strings.Join(options, ",")
}

// CutPower stops the guest at once. What it had not written to its disk is lost.
func (g *Guest) CutPower() {
	if g.qemu != nil {
		g.qemu.Kill()
		g.qemu = nil
	}
}

// Stop ends the guest and deletes its changes to the disk.
func (g *Guest) Stop() error {
	g.CutPower()
	return g.dir.Remove()
}

// Boots returns how often the guest has booted, by its own count.
func (g *Guest) Boots(ctx context.Context) (int, error) {
	out, err := g.Run(ctx, "wc -l </var/lib/boots")
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(out)
}

// Resets returns how often the kernel has finished shutting down for a reboot. It needs no answer from the guest.
func (g *Guest) Resets() (int, error) {
	console, err := os.ReadFile(g.file("console"))
	return strings.Count(string(console), "reboot: Restarting system"), err
}

func (g *Guest) file(name string) string { return filepath.Join(g.dir.Path, name) }

package outbound

import (
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"syscall"
)

// ErrLinkLocal refuses the addresses at which clouds hand out the credentials of the machine that asks.
var ErrLinkLocal = errors.New("link-local addresses are refused")

// nat64 addresses reach the IPv4 address in their last four bytes (RFC 6052).
var nat64 = netip.MustParsePrefix("64:ff9b::/96")

// CheckAddress refuses a link-local address, however it is written. Private and loopback addresses
// pass, since that is where hooks and monitoring usually live.
func CheckAddress(addr netip.Addr) error {
	addr = addr.WithZone("").Unmap()
	if nat64.Contains(addr) {
		addr = netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	if addr.IsLinkLocalUnicast() || addr.IsLinkLocalMulticast() {
		return ErrLinkLocal
	}
	return nil
}

type guard struct {
	check     func(netip.Addr) error
	findProxy func(*http.Request) (*url.URL, error)
}

// control sees the very address that is about to be connected to, so a name cannot pass the check
// with one address and then resolve to another.
func (g guard) control(_, address string, _ syscall.RawConn) error {
	target, err := netip.ParseAddrPort(address)
	if err != nil {
		return err
	}
	return g.check(target.Addr())
}

// proxy checks the target of a proxied request, which control never sees. A name that only the proxy
// can resolve is left to the proxy's own rules.
func (g guard) proxy(req *http.Request) (*url.URL, error) {
	proxy, err := g.findProxy(req)
	if proxy == nil || err != nil {
		return nil, err
	}
	addrs, _ := net.DefaultResolver.LookupNetIP(req.Context(), "ip", req.URL.Hostname())
	for _, addr := range addrs {
		if err := g.check(addr); err != nil {
			return nil, err
		}
	}
	return proxy, nil
}

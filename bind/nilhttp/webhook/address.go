package webhook

import (
	"errors"
	"net/netip"
	"slices"
	"syscall"
)

// ErrPrivateAddress means that an endpoint leads into the host's own network.
// See [Config.AllowPrivateAddresses].
var ErrPrivateAddress = errors.New("the endpoint's address is not public, and this deployment sends only to public ones")

// onlyPublic judges the very address that is about to be dialled, so a name
// that resolves differently from one moment to the next gains nothing.
func onlyPublic(_, address string, _ syscall.RawConn) error {
	if target, err := netip.ParseAddrPort(address); err != nil || !isPublic(target.Addr()) {
		return ErrPrivateAddress
	}
	return nil
}

var (
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")

	// reserved are the ranges, beyond those that package netip knows, that do
	// not lead to the internet.
	reserved = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),        // this network
		netip.MustParsePrefix("100.64.0.0/10"),    // shared by a carrier or a cloud
		netip.MustParsePrefix("168.63.129.16/32"), // Azure's services to its own machines
		netip.MustParsePrefix("192.0.0.0/24"),     // protocol assignments
		netip.MustParsePrefix("198.18.0.0/15"),    // benchmarking
		netip.MustParsePrefix("240.0.0.0/4"),      // future use
		netip.MustParsePrefix("2001::/23"),        // protocol assignments, with Teredo's tunnels to IPv4
		netip.MustParsePrefix("2002::/16"),        // 6to4's tunnels
	}
)

func isPublic(a netip.Addr) bool {
	a = a.Unmap()
	if nat64.Contains(a) {
		a = netip.AddrFrom4([4]byte(a.AsSlice()[12:]))
	}
	return a.IsGlobalUnicast() && !a.IsPrivate() && (a.Is4() || globalIPv6.Contains(a)) &&
		!slices.ContainsFunc(reserved, func(p netip.Prefix) bool { return p.Contains(a) })
}

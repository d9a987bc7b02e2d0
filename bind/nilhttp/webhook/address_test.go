package webhook

import (
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// Nothing is dialled here: the guard is a function of the address.
func TestOnlyPublicAddressesPassTheGuard(t *testing.T) {
	const refused = `127.0.0.1 127.8.9.1 ::1 0.0.0.0 0.1.2.3 :: 10.0.0.1 172.16.0.1 192.168.1.1 169.254.169.254 100.100.100.200
		168.63.129.16 192.0.0.192 198.18.0.1 224.0.0.1 255.255.255.255 240.0.0.1 fe80::1 fe80::1%eth0 fd00:ec2::254 fec0::1 ff02::1
		::ffff:127.0.0.1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:a00:1:: 2001:0:1:: 2002:a00:1::%eth0 localhost`
	for host := range strings.FieldsSeq(refused) {
		assert.ErrorIs(t, onlyPublic("tcp", net.JoinHostPort(host, "443"), nil), ErrPrivateAddress, host)
	}
	for host := range strings.FieldsSeq(`203.0.113.7 172.32.0.1 100.128.0.1 2001:db8::1 ::ffff:203.0.113.7 64:ff9b::203.0.113.7`) {
		assert.NoError(t, onlyPublic("tcp", net.JoinHostPort(host, "443"), nil), host)
	}
}

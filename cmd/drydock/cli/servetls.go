package cli

import (
	"crypto/tls"
	"fmt"
	"sync"
	"time"
)

const certificateMaxAge = 10 * time.Second

// tlsConfig returns nil without a certificate. The files are read again as connections arrive, so
// that a renewal needs no restart.
func (o *ServeOptions) tlsConfig() (*tls.Config, error) {
	if o.TLSCert == "" {
		return nil, nil
	}
	first, err := tls.LoadX509KeyPair(o.TLSCert, o.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("read --tls-cert and --tls-key: %w", err)
	}
	var mu sync.Mutex
	current, read := &first, time.Now()
	return &tls.Config{
		MinVersion: tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			mu.Lock()
			defer mu.Unlock()
			if time.Since(read) > certificateMaxAge {
				read = time.Now()
				if fresh, err := tls.LoadX509KeyPair(o.TLSCert, o.TLSKey); err == nil {
					current = &fresh
				} else {
					o.Log.Warn("the old certificate stays in use", "error", err)
				}
			}
			return current, nil
		},
	}, nil
}

package kube

import (
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

// Dynamic gives access to custom resources, under the same rate limit and guard.
func (c *Client) Dynamic() (dynamic.Interface, error) {
	limiter := c.clientset.CoreV1().RESTClient().GetRateLimiter()
	return dynamic.NewForConfigAndClient(&rest.Config{Host: c.host, RateLimiter: limiter}, c.http)
}

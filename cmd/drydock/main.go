// Command drydock books maintenance on Kubernetes nodes and carries it out.
package main

import (
	"os"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }

// The Pulumi Kubernetes provider, less the schema that only code generators read.
// Its own command embeds generated files that the published module lacks, so it cannot be installed.
package main

import (
	"github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/provider"
	"github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/version"
)

func main() {
	version.Version = "4.25.0"
	provider.Serve("kubernetes", version.Version, []byte(`{"name":"kubernetes"}`), []byte(`{}`))
}

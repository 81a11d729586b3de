// Prints the definitions of the operator catalog's kinds. Those of OpenShift's own kinds are files in the
// packages that it imports for no other reason.
package main

import (
	"encoding/json"
	"log"
	"os"

	_ "github.com/openshift/api/config/v1/zz_generated.crd-manifests"
	_ "github.com/openshift/api/imageregistry/v1/zz_generated.crd-manifests"
	_ "github.com/openshift/api/operator/v1/zz_generated.crd-manifests"
	"github.com/operator-framework/api/crds"
)

func main() {
	all := []any{crds.ClusterServiceVersion(), crds.OperatorGroup(), crds.Subscription()}
	if err := json.NewEncoder(os.Stdout).Encode(all); err != nil {
		log.Fatal(err)
	}
}

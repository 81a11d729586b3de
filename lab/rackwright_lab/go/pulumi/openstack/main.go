// Command pulumi-resource-openstack serves the Terraform OpenStack provider through Pulumi's
// bridge, for the types that Rackwright declares. The lab builds it where the official plugin,
// which has the same two parts, is not installed.
package main

import (
	"strings"

	"github.com/pulumi/pulumi-terraform-bridge/v3/pkg/tfbridge"
	sdkv2 "github.com/pulumi/pulumi-terraform-bridge/v3/pkg/tfshim/sdk-v2"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/terraform-provider-openstack/terraform-provider-openstack/v3/openstack"
)

// version is set when linking, to that of the installed Python SDK.
var version string

// types maps a module and class of the Python SDK to its Terraform name.
// A class that starts with "get" is a data source.
var types = map[string]map[string]string{
	"blockstorage": {"Volume": "blockstorage_volume_v3"},
	"compute": {
		"Instance":     "compute_instance_v2",
		"Keypair":      "compute_keypair_v2",
		"ServerGroup":  "compute_servergroup_v2",
		"VolumeAttach": "compute_volume_attach_v2",
		"getFlavor":    "compute_flavor_v2",
	},
	"identity": {"ApplicationCredential": "identity_application_credential_v3"},
	"images":   {"getImage": "images_image_v2"},
	"loadbalancer": {
		"Listener":     "lb_listener_v2",
		"LoadBalancer": "lb_loadbalancer_v2",
		"Member":       "lb_member_v2",
		"Monitor":      "lb_monitor_v2",
		"Pool":         "lb_pool_v2",
	},
	"networking": {
		"FloatingIp":            "networking_floatingip_v2",
		"FloatingIpAssociate":   "networking_floatingip_associate_v2",
		"Network":               "networking_network_v2",
		"Port":                  "networking_port_v2",
		"PortSecGroupAssociate": "networking_port_secgroup_associate_v2",
		"Router":                "networking_router_v2",
		"RouterInterface":       "networking_router_interface_v2",
		"SecGroup":              "networking_secgroup_v2",
		"SecGroupRule":          "networking_secgroup_rule_v2",
		"Subnet":                "networking_subnet_v2",
		"getNetwork":            "networking_network_v2",
	},
}

func fromEnv(name string) *tfbridge.SchemaInfo {
	return &tfbridge.SchemaInfo{Default: &tfbridge.DefaultInfo{EnvVars: []string{name}}}
}

func main() {
	provider := tfbridge.ProviderInfo{
		Name:        "openstack",
		Version:     version,
		P:           sdkv2.NewProvider(openstack.Provider()),
		Config:      map[string]*tfbridge.SchemaInfo{"cloud": fromEnv("OS_CLOUD"), "region": fromEnv("OS_REGION_NAME")},
		Resources:   map[string]*tfbridge.ResourceInfo{},
		DataSources: map[string]*tfbridge.DataSourceInfo{},
	}
	for module, classes := range types {
		for class, name := range classes {
			token := "openstack:" + module + "/" + strings.ToLower(class[:1]) + class[1:] + ":" + class
			if strings.HasPrefix(class, "get") {
				provider.DataSources["openstack_"+name] = &tfbridge.DataSourceInfo{Tok: tokens.ModuleMember(token)}
			} else {
				provider.Resources["openstack_"+name] = &tfbridge.ResourceInfo{Tok: tokens.Type(token)}
			}
		}
	}
	provider.SetAutonaming(255, "-")
	tfbridge.Main(provider.Name, version, provider, []byte("{}"))
}

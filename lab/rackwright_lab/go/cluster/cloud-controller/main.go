// Command cloud-controller stands in for openstack-cloud-controller-manager. It reads cloud.conf and
// logs in with the same libraries, initialises nodes, and keeps an Octavia balancer, with a pool but
// no listeners, for each Service of type LoadBalancer. Like the real one, it dies on a cloud without
// Octavia unless load balancers are turned off.
package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"
	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/loadbalancers"
	"github.com/gophercloud/gophercloud/v2/openstack/loadbalancer/v2/pools"
	"gopkg.in/gcfg.v1"
	core "k8s.io/api/core/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
)

const (
	uninitialized = "node.cloudprovider.kubernetes.io/uninitialized"
	finalizer     = "service.kubernetes.io/load-balancer-cleanup"
)

var (
	ctx         = context.Background()
	clusterName = flag.String("cluster-name", "kubernetes", "")
	configFile  = flag.String("cloud-config", "", "")
	provider    = flag.String("cloud-provider", "", "")
	_           = flag.String("bind-address", "", "")
	_           = flag.Bool("use-service-account-credentials", false, "")

	config struct {
		Global struct {
			Auth_URL, Region, CA_File, TLS_Insecure                  string
			Application_Credential_ID, Application_Credential_Secret string
		}
		LoadBalancer struct {
			Enabled                           bool
			Subnet_ID, LB_Provider, LB_Method string
		}
	}
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func logIn() *gophercloud.ProviderClient {
	global := config.Global
	trust := &tls.Config{InsecureSkipVerify: global.TLS_Insecure == "true"}
	if global.CA_File != "" {
		trust.RootCAs = x509.NewCertPool()
		trust.RootCAs.AppendCertsFromPEM(must(os.ReadFile(global.CA_File)))
	}
	cloud := must(openstack.NewClient(global.Auth_URL))
	cloud.HTTPClient.Transport = &http.Transport{TLSClientConfig: trust}
	return must(cloud, openstack.Authenticate(ctx, cloud, gophercloud.AuthOptions{
		ApplicationCredentialID:     global.Application_Credential_ID,
		ApplicationCredentialSecret: global.Application_Credential_Secret,
		AllowReauth:                 true,
	}))
}

func initialise(kube *client.CoreV1Client, nova *gophercloud.ServiceClient, node *core.Node) error {
	index := slices.IndexFunc(node.Spec.Taints, func(taint core.Taint) bool { return taint.Key == uninitialized })
	if index < 0 {
		return nil
	}
	id, found := strings.CutPrefix(node.Spec.ProviderID, "openstack:///")
	if !found {
		return fmt.Errorf("%s has the provider id %q", node.Name, node.Spec.ProviderID)
	}
	server, err := servers.Get(ctx, nova, id).Extract()
	if err != nil {
		return err
	}
	node.Labels[core.LabelTopologyZone] = server.AvailabilityZone
	node.Spec.Taints = slices.Delete(node.Spec.Taints, index, index+1)
	_, err = kube.Nodes().Update(ctx, node, meta.UpdateOptions{})
	return err
}

func balance(kube *client.CoreV1Client, octavia *gophercloud.ServiceClient, service *core.Service) error {
	wanted := service.Spec.Type == core.ServiceTypeLoadBalancer && service.DeletionTimestamp == nil
	held := slices.Index(service.Finalizers, finalizer)
	if octavia == nil || wanted == (held >= 0) {
		return nil
	}
	name := fmt.Sprintf("kube_service_%s_%s_%s", *clusterName, service.Namespace, service.Name)
	pages, err := loadbalancers.List(octavia, loadbalancers.ListOpts{Name: name}).AllPages(ctx)
	if err != nil {
		return err
	}
	existing := must(loadbalancers.ExtractLoadBalancers(pages))
	switch {
	case wanted && len(existing) == 0:
		own := config.LoadBalancer
		options := loadbalancers.CreateOpts{Name: name, VipSubnetID: own.Subnet_ID, Provider: own.LB_Provider}
		options.Pools = []pools.CreateOpts{{Name: name, Protocol: pools.ProtocolTCP, LBMethod: pools.LBMethod(own.LB_Method)}}
		return loadbalancers.Create(ctx, octavia, options).Err
	case wanted:
		service.Finalizers = append(service.Finalizers, finalizer)
	case len(existing) > 0:
		return loadbalancers.Delete(ctx, octavia, existing[0].ID, loadbalancers.DeleteOpts{Cascade: true}).Err
	default:
		service.Finalizers = slices.Delete(service.Finalizers, held, held+1)
	}
	_, err = kube.Services(service.Namespace).Update(ctx, service, meta.UpdateOptions{})
	return err
}

func main() {
	flag.Parse()
	if *provider != "openstack" {
		log.Fatalf("unknown cloud provider %q", *provider)
	}
	// The real defaults, except that the lab's amphora is named lab.
	config.LoadBalancer.Enabled, config.LoadBalancer.LB_Provider, config.LoadBalancer.LB_Method = true, "lab", "ROUND_ROBIN"
	must(0, gcfg.FatalOnly(gcfg.ReadFileInto(&config, *configFile)))
	cloud, region := logIn(), gophercloud.EndpointOpts{Region: config.Global.Region}
	nova := must(openstack.NewComputeV2(cloud, region))
	var octavia *gophercloud.ServiceClient
	if config.LoadBalancer.Enabled {
		octavia = must(openstack.NewLoadBalancerV2(cloud, region))
	}
	kube := must(client.NewForConfig(must(rest.InClusterConfig())))
	for range time.Tick(time.Second) {
		nodes, err := kube.Nodes().List(ctx, meta.ListOptions{})
		for _, node := range nodes.Items {
			err = errors.Join(err, initialise(kube, nova, &node))
		}
		services, failure := kube.Services("").List(ctx, meta.ListOptions{})
		for _, service := range services.Items {
			err = errors.Join(err, balance(kube, octavia, &service))
		}
		if err = errors.Join(err, failure); err != nil {
			log.Print(err)
		}
	}
}

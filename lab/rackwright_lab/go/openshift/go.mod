module rackwright.lab/openshift

go 1.26

require (
	github.com/openshift/api v0.0.0-20251015095338-264e80a2b6e7
	github.com/operator-framework/api v0.30.0
)

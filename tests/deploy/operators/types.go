//go:build types

// controller-gen makes the custom resources' schemas from these packages, as their makers' builds do.
package main

import (
	_ "github.com/kedacore/keda/v2/apis/keda/v1alpha1"
	_ "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
)

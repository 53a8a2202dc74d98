// Reads a RayService as JSON, validates it as KubeRay does, and prints the pods and services that KubeRay would make.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"

	rayv1 "github.com/ray-project/kuberay/ray-operator/apis/ray/v1"
	"github.com/ray-project/kuberay/ray-operator/controllers/ray/common"
	"github.com/ray-project/kuberay/ray-operator/controllers/ray/utils"
	corev1 "k8s.io/api/core/v1"
)

func main() {
	var service rayv1.RayService
	decoder := json.NewDecoder(os.Stdin)
	decoder.DisallowUnknownFields()
	check(decoder.Decode(&service))
	check(utils.ValidateRayServiceMetadata(service.ObjectMeta))
	check(utils.ValidateRayServiceSpec(&service))

	ctx := context.Background()
	cluster := rayv1.RayCluster{ObjectMeta: service.ObjectMeta, Spec: service.Spec.RayClusterSpec}
	head, err := common.BuildHeadServiceForRayService(ctx, service, cluster)
	check(err)
	serve, err := common.BuildServeServiceForRayService(ctx, service, cluster)
	check(err)
	check(json.NewEncoder(os.Stdout).Encode(map[string]any{
		"pods":     pods(ctx, cluster),
		"services": []*corev1.Service{head, serve},
	}))
}

func pods(ctx context.Context, cluster rayv1.RayCluster) []corev1.Pod {
	head := cluster.Spec.HeadGroupSpec
	port := common.GetHeadPort(head.RayStartParams)
	address := utils.GenerateFQDNServiceName(ctx, cluster, cluster.Namespace)
	build := func(template corev1.PodTemplateSpec, node rayv1.RayNodeType, parameters map[string]string) corev1.Pod {
		scales := utils.IsAutoscalingEnabled(&cluster.Spec)
		version := cluster.Spec.RayVersion
		return common.BuildPod(ctx, template, node, parameters, port, scales, utils.RayServiceCRD, address, nil, version)
	}
	template := common.DefaultHeadPodTemplate(ctx, cluster, head, "head-", port)
	built := []corev1.Pod{build(template, rayv1.HeadNode, head.RayStartParams)}
	for _, group := range cluster.Spec.WorkerGroupSpecs {
		template := common.DefaultWorkerPodTemplate(ctx, cluster, group, group.GroupName+"-", address, port, "", 0, 0)
		built = append(built, build(template, rayv1.WorkerNode, group.RayStartParams))
	}
	return built
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

package job

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	strictjson "sigs.k8s.io/json"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

const templateExample = `{"spec": {"containers": [{"name": "patch", "image": "registry.example/patch:1"}]}}`

func (s settings) podTemplate() (*corev1.PodTemplateSpec, error) {
	if len(s.Template) == 0 {
		return nil, maintenance.InvalidField("job.template", "", "is empty", templateExample)
	}
	if len(content.IsDNS1123Label(s.Namespace)) > 0 {
		return nil, maintenance.InvalidField("job.namespace", s.Namespace, "is not the name of a namespace",
			"drydock-jobs")
	}
	var template corev1.PodTemplateSpec
	unknown, err := strictjson.UnmarshalStrict(s.Template, &template)
	if err == nil && len(unknown) > 0 {
		err = unknown[0]
	}
	if err != nil {
		return nil, maintenance.BadField("job.template", fmt.Errorf("is not a pod template: %s; for example %s",
			maintenance.Shorten(strings.TrimPrefix(err.Error(), "json: "), 300), templateExample))
	}
	return &template, cmp.Or(checkPod(&template), checkContainers(&template.Spec))
}

func checkPod(template *corev1.PodTemplateSpec) error {
	if _, set := template.Labels[inventory.ActionLabel]; set {
		return maintenance.BadField("job.template.metadata.labels",
			errors.New(inventory.ActionLabel+" is set by Drydock; leave it out"))
	}
	switch spec := &template.Spec; {
	case spec.NodeName != "":
		return maintenance.BadField("job.template.spec.nodeName",
			fmt.Errorf("%q would be replaced by the task's node; leave it out", spec.NodeName))
	case len(spec.SchedulingGates) > 0:
		return maintenance.BadField("job.template.spec.schedulingGates",
			errors.New("a pod that is pinned to its node cannot have them; leave them out"))
	case spec.RestartPolicy != "" && spec.RestartPolicy != corev1.RestartPolicyNever:
		return maintenance.InvalidField("job.template.spec.restartPolicy", string(spec.RestartPolicy),
			"would run the action more than once", "Never")
	case len(spec.Containers) == 0:
		return maintenance.InvalidField("job.template.spec.containers", "", "is empty",
			`[{"name": "patch", "image": "registry.example/patch:1"}]`)
	}
	return nil
}

func checkContainers(spec *corev1.PodSpec) error {
	var names []string
	check := func(list string, containers []corev1.Container) error {
		for i, c := range containers {
			field := fmt.Sprintf("job.template.spec.%s[%d]", list, i)
			switch {
			case len(content.IsDNS1123Label(c.Name)) > 0:
				return maintenance.InvalidField(field+".name", c.Name, "is not a container's name", "patch")
			case slices.Contains(names, c.Name):
				return maintenance.InvalidField(field+".name", c.Name, "is used twice", c.Name+"-2")
			case c.Image == "" || strings.ContainsAny(c.Image, " \t\n"):
				return maintenance.InvalidField(field+".image", c.Image, "is not an image", "registry.example/patch:1")
			}
			names = append(names, c.Name)
		}
		return nil
	}
	return cmp.Or(check("containers", spec.Containers), check("initContainers", spec.InitContainers))
}

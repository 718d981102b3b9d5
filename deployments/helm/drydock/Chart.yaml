apiVersion: v2
name: drydock
description: Books maintenance on Kubernetes nodes, and carries it out
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.30.0-0"

# All that Drydock needs in a managed cluster to drain nodes and to run webhook and manual actions.
apiVersion: v1
kind: Namespace
metadata:
  name: drydock
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: drydock
  namespace: drydock
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: drydock
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch, patch]
  - apiGroups: [""]
    resources: [nodes/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
  # To tell a DaemonSet's pod from one whose DaemonSet is gone, and a missing replica from one that is no longer wanted.
  - apiGroups: [apps]
    resources: [daemonsets, deployments, statefulsets]
    verbs: [list, watch]
  # To know whether an eviction would fail a Job.
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [list, watch]
  # To know where a pod's volumes let it go, and when they have been detached.
  - apiGroups: [""]
    resources: [persistentvolumes]
    verbs: [list, watch]
  # To see that a node has its GPUs and other DRA devices back, and where pods that use them fit.
  - apiGroups: [resource.k8s.io]
    resources: [resourceslices, resourceclaims]
    verbs: [list, watch]
  # A namespace's annotations are the default wishes of its pods.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
  # Its UID shows when two entries are one cluster.
  - apiGroups: [""]
    resources: [namespaces]
    resourceNames: [kube-system]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: drydock
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: drydock}
subjects:
  - {kind: ServiceAccount, name: drydock, namespace: drydock}
---
# Kubernetes keeps the Events of nodes in the namespace default.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: drydock-events
  namespace: default
rules:
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: drydock-events
  namespace: default
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: drydock-events}
subjects:
  - {kind: ServiceAccount, name: drydock, namespace: drydock}
---
# A node's Lease shows that it has outlived its action.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: drydock-leases
  namespace: kube-node-lease
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: drydock-leases
  namespace: kube-node-lease
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: drydock-leases}
subjects:
  - {kind: ServiceAccount, name: drydock, namespace: drydock}

# Optional: lets Drydock leave Events on the workloads that it moves, in every namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: drydock-workload-events
rules:
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: drydock-workload-events
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: drydock-workload-events}
subjects:
  - {kind: ServiceAccount, name: drydock, namespace: drydock}

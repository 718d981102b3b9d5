# Lets a drain start a pod's replacement before it evicts the pod.
# Whoever may patch a pod can run any code under its service account.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: drydock-replacement
rules:
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: drydock-replacement
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: drydock-replacement}
subjects:
  - {kind: ServiceAccount, name: drydock, namespace: drydock}

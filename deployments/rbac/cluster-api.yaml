# For a management cluster: lets Drydock add and remove the Machines of MachineDeployments.
# Whoever may patch these can change what the nodes of every managed cluster run. To keep it to some
# clusters, bind the role in their namespaces with RoleBindings instead.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: drydock-cluster-api
rules:
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters]
    verbs: [list]
  - apiGroups: [cluster.x-k8s.io]
    resources: [machinedeployments, machinesets]
    verbs: [list, patch]
  - apiGroups: [cluster.x-k8s.io]
    resources: [machines]
    verbs: [list, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: drydock-cluster-api
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: drydock-cluster-api}
subjects:
  - {kind: ServiceAccount, name: drydock, namespace: drydock}

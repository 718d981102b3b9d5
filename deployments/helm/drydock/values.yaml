replicas: 2

image:
  # Where you pushed the image that make image builds.
  repository: drydock
  # The default is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# An existing Secret with the keys database-url, admin-token and encryption-key.
secretName: drydock
# An existing Secret with the key kubeconfig, whose contexts become clusters. Optional.
kubeconfigSecretName: ""
# An existing Secret of type kubernetes.io/tls. Optional.
tlsSecretName: ""

# Where webhooks reach Drydock. The default is the Service's name inside the cluster.
externalURL: ""
# More flags of drydock serve, such as --window-retention=90d.
extraArgs: []
extraEnv: []

service:
  type: ClusterIP
  port: 8080
  annotations: {}

serviceAccount:
  annotations: {}

resources:
  requests: {cpu: 100m, memory: 256Mi}
  limits: {memory: 1Gi}

podAnnotations: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}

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
# An existing ConfigMap or Secret of PEM certificates to trust beside the public ones. Optional.
caBundle:
  configMapName: ""
  secretName: ""
# If set, /var/run/drydock/token is a token of the ServiceAccount for this audience, which a kubeconfig
# or its login program can use.
tokenAudience: ""

# Where webhooks reach Drydock. The default is the Service's name inside the cluster.
externalURL: ""
# More flags of drydock serve, such as --window-retention=90d.
extraArgs: []
extraEnv: []
# For anything else, such as a login program, its credentials and a directory for its cache.
extraVolumes: []
extraVolumeMounts: []
initContainers: []

service:
  type: ClusterIP
  port: 8080
  annotations: {}

serviceAccount:
  annotations: {}

resources:
  requests: {cpu: 100m, memory: 256Mi}
  limits: {memory: 1Gi}

podLabels: {}
podAnnotations: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}

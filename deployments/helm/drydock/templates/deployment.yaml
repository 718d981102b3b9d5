{{- $scheme := ternary "https" "http" (not (empty .Values.tlsSecretName)) -}}
{{- $ownURL := printf "%s://%s.%s.svc:%v" $scheme (include "drydock.name" .) .Release.Namespace .Values.service.port -}}
{{- $caBundle := or (.Values.caBundle).configMapName (.Values.caBundle).secretName -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "drydock.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "drydock.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "drydock.selector" . | nindent 8 }}
        {{- range $name, $value := .Values.podLabels }}
        {{ quote $name }}: {{ quote $value }}
        {{- end }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      serviceAccountName: {{ include "drydock.name" . }}
      automountServiceAccountToken: false
      # The links of a Service named drydock would be DRYDOCK_ variables.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      priorityClassName: {{ .Values.priorityClassName | quote }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity: {{ toJson .Values.affinity }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "drydock.selector" . | nindent 14 }}
      initContainers: {{ toJson .Values.initContainers }}
      containers:
        - name: drydock
          image: {{ printf "%s:%s" .Values.image.repository (toString (default .Chart.AppVersion .Values.image.tag)) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            - --listen=:8080
            - --log-format=json
            - {{ printf "--external-url=%s" (default $ownURL .Values.externalURL) | quote }}
            {{- if .Values.kubeconfigSecretName }}
            - --kubeconfig=/etc/drydock/clusters/kubeconfig
            {{- end }}
            {{- if .Values.tlsSecretName }}
            - --tls-cert=/etc/drydock/tls/tls.crt
            - --tls-key=/etc/drydock/tls/tls.key
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            {{- range list "database-url" "admin-token" "encryption-key" }}
            - name: DRYDOCK_{{ . | upper | replace "-" "_" }}
              valueFrom:
                secretKeyRef: {name: {{ required "secretName must name a Secret" $.Values.secretName | quote }}, key: {{ . }}}
            {{- end }}
            {{- if $caBundle }}
            # The public roots are a file, which is still read.
            - {name: SSL_CERT_DIR, value: /etc/drydock/ca}
            {{- end }}
            {{- range .Values.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - {name: api, containerPort: 8080}
          # Migrations run before anything is answered.
          startupProbe:
            httpGet: {path: /healthz, port: api, scheme: {{ upper $scheme }}}
            periodSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: {path: /healthz, port: api, scheme: {{ upper $scheme }}}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: api, scheme: {{ upper $scheme }}}
            periodSeconds: 5
            timeoutSeconds: 3
          # The Service needs a moment to stop sending callers here.
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            {{- if .Values.kubeconfigSecretName }}
            - {name: clusters, mountPath: /etc/drydock/clusters, readOnly: true}
            {{- end }}
            {{- if .Values.tlsSecretName }}
            - {name: tls, mountPath: /etc/drydock/tls, readOnly: true}
            {{- end }}
            {{- if $caBundle }}
            - {name: ca-bundle, mountPath: /etc/drydock/ca, readOnly: true}
            {{- end }}
            {{- if .Values.tokenAudience }}
            - {name: token, mountPath: /var/run/drydock, readOnly: true}
            {{- end }}
            {{- range .Values.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        {{- with .Values.kubeconfigSecretName }}
        - name: clusters
          secret: {secretName: {{ quote . }}, defaultMode: 288}
        {{- end }}
        {{- with .Values.tlsSecretName }}
        - name: tls
          secret: {secretName: {{ quote . }}, defaultMode: 288}
        {{- end }}
        {{- if $caBundle }}
        - name: ca-bundle
          projected:
            sources:
              {{- with .Values.caBundle.configMapName }}
              - configMap: {name: {{ quote . }}}
              {{- end }}
              {{- with .Values.caBundle.secretName }}
              - secret: {name: {{ quote . }}}
              {{- end }}
        {{- end }}
        {{- with .Values.tokenAudience }}
        - name: token
          projected:
            sources:
              - serviceAccountToken: {path: token, audience: {{ quote . }}}
        {{- end }}
        {{- range .Values.extraVolumes }}
        - {{ toJson . }}
        {{- end }}

# A node runs at most one worker, which searches on all its cores.
# Scale with:  kubectl -n plygrid scale deployment worker --replicas=16
apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  replicas: 4
  selector:
    matchLabels: {app.kubernetes.io/name: plygrid, app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: plygrid, app.kubernetes.io/component: worker}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app.kubernetes.io/name: plygrid, app.kubernetes.io/component: worker}
      containers:
        - name: worker
          image: plygrid
          args: [worker, --log-format=json]
          env:
            - {name: PLYGRID_COORDINATOR, value: "http://coordinator:7420"}
            - {name: PLYGRID_CLUSTER, value: "http://coordinator:7420"}
            - {name: PLYGRID_TOKEN_FILE, value: /tokens/worker-token}
          # There is no liveness probe: restarting workers would not bring a coordinator back.
          readinessProbe:
            exec:
              command: [plygrid, status, --expect-local-worker]
            timeoutSeconds: 5
          resources:
            requests: {cpu: "1", memory: 2Gi, ephemeral-storage: 1Gi}
            limits: {memory: 2Gi, ephemeral-storage: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tokens, mountPath: /tokens, readOnly: true}
      volumes:
        - name: data
          emptyDir: {}
        - name: tokens
          secret:
            secretName: plygrid-tokens
            items:
              - {key: worker-token, path: worker-token}

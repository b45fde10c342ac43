apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  template:
    spec:
      containers:
        - name: worker
          env:
            - {name: PLYGRID_TLS_CA, value: /tls/cert.pem}
            - {name: PLYGRID_COORDINATOR, value: "https://coordinator:7420"}
            - {name: PLYGRID_CLUSTER, value: "https://coordinator:7420"}
          volumeMounts:
            - {name: tls, mountPath: /tls, readOnly: true}
      volumes:
        - name: tls
          secret:
            secretName: plygrid-tls
            items:
              - {key: cert.pem, path: cert.pem}

apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: coordinator
spec:
  template:
    spec:
      containers:
        - name: coordinator
          env:
            - {name: PLYGRID_TLS_CERT, value: /tls/cert.pem}
            - {name: PLYGRID_TLS_KEY, value: /tls/key.pem}
            - {name: PLYGRID_TLS_CA, value: /tls/cert.pem}
            - {name: PLYGRID_CLUSTER, value: "https://127.0.0.1:7420"}
          # A kubelet does not check the certificate.
          startupProbe: {httpGet: {scheme: HTTPS}}
          readinessProbe: {httpGet: {scheme: HTTPS}}
          livenessProbe: {httpGet: {scheme: HTTPS}}
          volumeMounts:
            - {name: tls, mountPath: /tls, readOnly: true}
      volumes:
        - name: tls
          secret: {secretName: plygrid-tls}

# The manifests of ../kubernetes, with TLS. Give those their tokens and image, and then:
#
#   deploy/make-certificate deploy/kubernetes-tls
#   kubectl apply -k deploy/kubernetes-tls
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: plygrid

resources:
  - ../kubernetes

patches:
  - path: coordinator.yaml
  - path: worker.yaml

secretGenerator:
  - name: plygrid-tls
    files:
      - cert.pem
      - key.pem

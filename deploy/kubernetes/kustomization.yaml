# Put a token in each of the two files below, name your image, and then:  kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: plygrid

resources:
  - namespace.yaml
  - coordinator.yaml
  - worker.yaml

images:
  - name: plygrid
    newName: plygrid
    newTag: 0.2.0

secretGenerator:
  - name: plygrid-tokens
    files:
      - client-token
      - worker-token

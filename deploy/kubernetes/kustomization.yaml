# Three replicas on an existing Kafka cluster. Edit precedent.toml and the image, then:
#
#   kubectl create secret generic precedent-tokens \
#     --from-literal=admin=$(openssl rand -hex 24) --from-literal=cmms=$(openssl rand -hex 24)
#   kubectl create secret tls precedent-tls --cert=service.pem --key=service.key
#   kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - statefulset.yaml
  - service.yaml
labels:
  - pairs:
      app.kubernetes.io/name: precedent
    includeSelectors: true
configMapGenerator:
  - name: precedent
    files: [precedent.toml]
images:
  - name: precedent
    newTag: 0.1.0

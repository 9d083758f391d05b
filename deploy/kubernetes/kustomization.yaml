# Set the image and ORIGINS below. Then, in the namespace of your choice:
#
#   kubectl create secret generic harmony-edge --from-literal=API_KEYS=$(openssl rand -hex 24) \
#     --from-literal=OPERATOR_KEYS=$(openssl rand -hex 24) --from-literal=VALKEY_PASSWORD=$(openssl rand -hex 24)
#   kubectl apply -k deploy/kubernetes
#
# Any other secret setting, such as ORIGIN_API_KEY, goes in that Secret too. The password goes into a URL, so keep it
# to letters and digits. After a change to the Secret, run `kubectl rollout restart deployment/harmony-edge`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - proxy.yaml
  - valkey.yaml
images:
  # Build the Dockerfile, and push it to your own registry.
  - name: harmony-edge
    newName: registry.example.com/harmony-edge
    newTag: 0.1.0
configMapGenerator:
  # Settings that are no secret. Applying a change replaces the pods one by one.
  - name: harmony-edge
    literals:
      - ORIGINS=http://vllm:8000

apiVersion: v1
kind: Service
metadata:
  name: precedent
spec:
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
    - {name: https, port: 9464, targetPort: https}
---
apiVersion: v1
kind: Service
metadata:
  name: precedent-pods
spec:
  clusterIP: None
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}

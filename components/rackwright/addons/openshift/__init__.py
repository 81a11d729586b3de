"""Certificates, storage, the image registry and virtualization on an OpenShift cluster."""

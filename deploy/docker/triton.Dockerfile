FROM nvcr.io/nvidia/tritonserver:26.07-py3

COPY . /src
# The image has CUDA 13, and CTranslate2 is built for cuBLAS 12.
RUN python3 -m venv --without-pip /opt/nmtserve \
    && python3 -m pip --python /opt/nmtserve/bin/python install --no-cache-dir /src nvidia-cublas-cu12 \
    && ln -s /opt/nmtserve/lib/python3*/site-packages/nvidia/cublas/lib /opt/cublas12 \
    && ln -s /opt/nmtserve/bin/nmtserve /usr/local/bin/ \
    && rm -r /src \
    && useradd --uid 10001 --create-home nmtserve \
    && install --directory --owner nmtserve /models /keys

USER 10001
ENV LD_LIBRARY_PATH=${LD_LIBRARY_PATH}:/opt/cublas12 NMTSERVE_MODEL_REPOSITORY=/models NMTSERVE_TRITON_HOST=0.0.0.0
EXPOSE 8000 8001 8002
# NVIDIA's entry point stays: it sets up CUDA for older drivers.
CMD ["nmtserve", "triton"]

# The build context is the repository's root.
#
#   docker build -f deploy/Dockerfile -t plygrid .                     compiles in a Rust image
#   docker build -f deploy/Dockerfile -t plygrid --target prebuilt .   takes deploy/prebuilt/plygrid, and pulls nothing

FROM scratch AS runtime
COPY --chown=65532:65532 deploy/data/ /data/
COPY --chown=65532:65532 deploy/data/ /tokens/
USER 65532:65532
ENV PATH=/bin PLYGRID_DATA=/data PLYGRID_TABLES=/data/files TMPDIR=/data
WORKDIR /data
EXPOSE 7420 7421
ENTRYPOINT ["plygrid"]

# The classic builder runs every stage up to its target. So this one comes before the compiler's, and copies a
# folder, which is there even when the binary is not.
FROM runtime AS prebuilt
COPY deploy/prebuilt/ /bin/

FROM rust:1.95-bookworm AS compile
WORKDIR /source
COPY . .
# Git names the commit only if this folder is there.
RUN if [ -d .git ]; then mkdir -p .git/objects; fi && deploy/build-static

FROM runtime AS image
COPY --from=compile /source/deploy/prebuilt/plygrid /bin/plygrid

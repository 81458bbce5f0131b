ARG GO_IMAGE=golang:1.26-bookworm
ARG BASE_IMAGE=debian:bookworm-slim

FROM $GO_IMAGE AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=devel
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.release=$VERSION" -o /docket ./cmd/docket

# Steps are shell scripts and workspaces are git checkouts, so the image needs
# more than the binary. Build on it to add the tools that your playbooks call.
FROM $BASE_IMAGE
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates git openssh-client \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --user-group --create-home docket
COPY --from=build /docket /usr/local/bin/docket
COPY LICENSE /usr/share/doc/docket/
USER 10001:10001
# Mount docket.yaml and the playbooks here. docket writes only to /tmp.
WORKDIR /etc/docket
ENTRYPOINT ["docket"]
CMD ["serve"]

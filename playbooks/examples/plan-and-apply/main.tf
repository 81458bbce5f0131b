# A stand-in for real infrastructure. terraform_data is built in, so nothing is downloaded.
terraform {
  backend "local" {}
}

variable "replicas" {
  type = number
}

resource "terraform_data" "replica" {
  count = var.replicas
  input = "api-${count.index}"
}

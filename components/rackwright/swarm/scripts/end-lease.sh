#!/bin/bash
# Frees a container's address.

end_lease() {
  local id
  id=$(get /configs "{\"label\": [\"rackwright.container=$1\"]}" | jq -r --arg name "rackwright-$2" '.[] | select(.Spec.Name == $name) | .ID')
  [[ -z $id ]] || delete "/configs/$id"
}

helper_to_remove "$NAME"
on "$HELPER" end_lease "$OWNER" "$ADDRESS"
